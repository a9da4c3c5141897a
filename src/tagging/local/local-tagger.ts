import path from 'node:path';
import { messageOf } from '../../errors.ts';
import { cacheFolder, installedFile } from '../../installation.ts';
import { ProcessPool } from '../../isolation/process-pool.ts';
import type { Logger } from '../../log.ts';
import type { Taxonomy } from '../../taxonomy/taxonomy.ts';
import { unlessAborted } from '../../unless-aborted.ts';
import {
  ModelUnavailableError,
  type Tagger,
  type TaggerIdentity,
  type Tagging,
} from '../tagger.ts';
import type { LocalConfig } from './config.ts';
import type { ModelService } from './model-process.ts';

/** Enough for a large model on a slow line. `fetch` gives up on a stalled one much sooner. */
const LOAD_TIMEOUT_MS = 6 * 60 * 60_000;
const TAG_TIMEOUT_MS = 2 * 60_000;

/** One try at loading the model. All callers share it. */
interface Load {
  identity: Promise<TaggerIdentity>;
  /** Resolves when loading ends, or when callers have waited long enough for that. */
  waitIsOver: Promise<void>;
  end?: { failed: boolean; at: number };
}

/** Runs a vision model in a child process, since inference blocks the thread that it is on. */
export class LocalTagger implements Tagger {
  readonly #config: LocalConfig;
  readonly #taxonomy: Taxonomy;
  readonly #log: Logger;
  readonly #pool = new ProcessPool<ModelService>({
    script: installedFile('dist/src/tagging/local/model-process.js'),
    size: 1,
  });
  #load: Load | undefined;
  #progress = 'loading';
  #lastWarning: string | undefined;
  #closed = false;

  constructor(config: LocalConfig, taxonomy: Taxonomy, log: Logger) {
    this.#config = config;
    this.#taxonomy = taxonomy;
    this.#log = log;
  }

  async ready(signal?: AbortSignal): Promise<TaggerIdentity> {
    signal?.throwIfAborted();
    if (!this.#load || this.#hasCooledDown(this.#load)) this.#load = this.#startLoading();
    const load = this.#load;
    await unlessAborted(load.waitIsOver, signal);
    if (load.end) return load.identity;
    throw new ModelUnavailableError(`The model ${this.#config.model} is still ${this.#progress}.`);
  }

  async tag(picture: Buffer, signal?: AbortSignal): Promise<Tagging> {
    await this.ready(signal);
    const load = this.#load;
    // The pool does not get the signal: it would end the process, and the loaded model with it.
    const call = this.#pool.call('tag', picture, { timeoutMs: TAG_TIMEOUT_MS });
    const tagging = await unlessAborted(call, signal);
    if (tagging) return tagging;

    // The process was replaced after a crash, and the new one has no model yet.
    if (this.#load === load) this.#load = undefined;
    return this.tag(picture, signal);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#pool.close();
  }

  #hasCooledDown({ end }: Load): boolean {
    return end?.failed === true && performance.now() - end.at >= this.#config.retryAfter;
  }

  #startLoading(): Load {
    const identity = this.#loadModel();
    const waitIsOver = new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, this.#config.waitForModel);
      const finish = (failed: boolean): void => {
        load.end = { failed, at: performance.now() };
        clearTimeout(timer);
        resolve();
      };
      identity.then(
        () => finish(false),
        () => finish(true),
      );
    });
    const load: Load = { identity, waitIsOver };
    return load;
  }

  async #loadModel(): Promise<TaggerIdentity> {
    const { model, maxTags, minConfidence, threads } = this.#config;
    const terms = this.#taxonomy.terms;
    const places = { hub: process.env.HF_ENDPOINT, cache: cacheFolder('models') };
    const request = { model, maxTags, minConfidence, threads, terms, ...places };
    this.#progress = 'loading';
    try {
      const recipe = await this.#pool.call('load', request, {
        timeoutMs: LOAD_TIMEOUT_MS,
        onProgress: (progress) => {
          this.#progress = String(progress);
          this.#log.info(`The model ${model} is ${this.#progress}`);
        },
      });
      this.#log.info(`The model ${model} is ready`);
      this.#lastWarning = undefined;
      return { model: path.isAbsolute(model) ? path.basename(model) : model, recipe };
    } catch (cause) {
      if (this.#closed) throw cause;
      const message = `The model ${model} is not available: ${messageOf(cause)}`;
      if (message !== this.#lastWarning) this.#log.warn(message);
      this.#lastWarning = message;
      throw new ModelUnavailableError(message, { cause });
    }
  }
}
