import { messageOf, PermanentError } from '../../../platform/errors.ts';
import { cacheFolder, installedFile } from '../../../platform/installation.ts';
import { ProcessPool, type CallOptions } from '../../../platform/isolation/process-pool.ts';
import type { Logger } from '../../../platform/log.ts';
import { unlessAborted } from '../../../platform/unless-aborted.ts';
import { ModelUnavailableError, type ModelStatus } from '../tagger.ts';
import type { LocalConfig } from './config.ts';
import type { ModelService } from './model-process.ts';
import type { SourceOptions } from './model-source.ts';

/**
 * Long enough to download a large model slowly. `fetch` gives up on a stalled download much sooner.
 */
export const LOAD_TIMEOUT_MS = 6 * 60 * 60_000;
const USE_TIMEOUT_MS = 2 * 60_000;
/** Each download that completes but is unusable multiplies the retry delay by this. */
const WASTED_DOWNLOAD_BACK_OFF = 4;
const LOG_PROGRESS_EVERY_MS = 5000;

type Pool = ProcessPool<ModelService>;
export type Loader<Loaded> = (
  pool: Pool,
  source: SourceOptions,
  options: CallOptions,
) => Promise<Loaded>;

/** One try at loading the model. All callers share it. */
interface Load<Loaded> {
  loaded: Promise<Loaded>;
  /** Resolves when loading ends, or when callers have waited long enough for that. */
  waitIsOver: Promise<void>;
  end?: { failed: boolean; at: number };
}

/**
 * A model in a child process, since inference blocks the thread that it is on. It loads on first
 * use.
 */
export class LocalModel<Loaded> {
  status: ModelStatus = { state: 'preparing', progress: 'loading' };
  readonly #config: LocalConfig;
  readonly #log: Logger;
  readonly #loader: Loader<Loaded>;
  readonly #pool: Pool = new ProcessPool({
    script: installedFile('dist/src/processing/tagging/local/model-process.js'),
    size: 1,
  });
  #load: Load<Loaded> | undefined;
  #lastWarning: string | undefined;
  #retryAfterMs: number;
  #closed = false;

  constructor(config: LocalConfig, log: Logger, loader: Loader<Loaded>) {
    this.#config = config;
    this.#retryAfterMs = config.retryAfter;
    this.#log = log;
    this.#loader = loader;
  }

  /** Throws `ModelUnavailableError`; a later call tries again. */
  async ready(signal?: AbortSignal): Promise<Loaded> {
    signal?.throwIfAborted();
    if (!this.#load || this.#hasCooledDown(this.#load)) this.#load = this.#startLoading();
    const load = this.#load;
    await unlessAborted(load.waitIsOver, signal);
    if (load.end) return load.loaded;
    throw new ModelUnavailableError(
      `The tagging model is still ${this.status.progress ?? 'loading'}.`,
    );
  }

  async use<Result>(
    call: (pool: Pool, options: CallOptions) => Promise<Result | undefined>,
    signal?: AbortSignal,
  ): Promise<Result> {
    await this.ready(signal);
    const load = this.#load;
    // The pool does not get the signal: it would end the process, and the loaded model with it.
    const result = await unlessAborted(call(this.#pool, { timeoutMs: USE_TIMEOUT_MS }), signal);
    if (result) return result;

    // The process crashed and was replaced, so the model has to be loaded again.
    if (this.#load === load) this.#load = undefined;
    return this.use(call, signal);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#pool.close();
  }

  #hasCooledDown({ end }: Load<Loaded>): boolean {
    return end?.failed === true && performance.now() - end.at >= this.#retryAfterMs;
  }

  #startLoading(): Load<Loaded> {
    const loaded = this.#loadModel();
    const waitIsOver = new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, this.#config.waitForModel);
      const finish = (failed: boolean): void => {
        load.end = { failed, at: performance.now() };
        clearTimeout(timer);
        resolve();
      };
      loaded.then(
        () => finish(false),
        () => finish(true),
      );
    });
    const load: Load<Loaded> = { loaded, waitIsOver };
    return load;
  }

  async #loadModel(): Promise<Loaded> {
    const { model, threads } = this.#config;
    const source = { model, threads, hub: process.env.HF_ENDPOINT, cache: cacheFolder('models') };
    try {
      const options = { timeoutMs: LOAD_TIMEOUT_MS, onProgress: this.#progressListener() };
      const loaded = await this.#loader(this.#pool, source, options);
      this.#log.info({ model }, 'The tagging model is ready');
      this.#lastWarning = undefined;
      this.status = { state: 'ready' };
      return loaded;
    } catch (error) {
      if (this.#closed) throw error;
      if (error instanceof PermanentError) this.#retryAfterMs *= WASTED_DOWNLOAD_BACK_OFF;
      const cause = `The model ${model} is not available: ${messageOf(error)}`;
      if (cause !== this.#lastWarning) this.#log.warn(cause);
      this.#lastWarning = cause;
      this.status = { state: 'unavailable', cause };
      throw new ModelUnavailableError(cause, { cause: error });
    }
  }

  #progressListener(): (progress: unknown) => void {
    let loggedAt = -Infinity;
    return (progress) => {
      this.status = { state: 'preparing', progress: String(progress) };
      if (performance.now() - loggedAt < LOG_PROGRESS_EVERY_MS) return;
      loggedAt = performance.now();
      this.#log.info(`The tagging model is ${String(progress)}. This is needed only once`);
    };
  }
}
