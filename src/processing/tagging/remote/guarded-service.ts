import { setMaxListeners } from 'node:events';
import { messageOf, PermanentError, UnreachableError } from '../../../platform/errors.ts';
import { unlessAborted } from '../../../platform/unless-aborted.ts';
import { ModelUnavailableError, type ModelStatus } from '../tagger.ts';
import { blankJpeg, smallJpeg } from '../small-jpeg.ts';

/**
 * Makes one call, with no retries. Throws `ModelUnavailableError` if the settings are wrong, and
 * `PermanentError` for a rejection that this picture may have caused.
 */
export type Ask<Answer> = (jpeg: Buffer, signal: AbortSignal) => Promise<Answer>;

interface Service {
  /** Starts each message: "The tagger at …". */
  subject: string;
  /** Its section of the configuration. */
  section: string;
  /** The call that tests it, with a blank picture. */
  ask: Ask<unknown>;
}

export interface Timing {
  timeout: number;
  retryAfter: number;
}

/** What all outside services share: a small picture, a time limit, and a pause after a refusal. */
export class GuardedService {
  readonly #service: Service;
  readonly #timing: Timing;
  readonly #closing = new AbortController();
  #refusal: { error: ModelUnavailableError; at: number } | undefined;
  #probing: Promise<void> | undefined;

  constructor(service: Service, timing: Timing) {
    this.#service = service;
    this.#timing = timing;
    setMaxListeners(Infinity, this.#closing.signal);
  }

  get status(): ModelStatus {
    const cause = this.#refusal?.error.message;
    return cause ? { state: 'unavailable', cause } : { state: 'ready' };
  }

  /** Calls cost money, so the service is assumed to be ready until it rejects one. */
  async ready(signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    if (this.#refusal && performance.now() - this.#refusal.at >= this.#timing.retryAfter) {
      await unlessAborted(this.#probe(), signal);
    }
    if (this.#refusal) throw this.#refusal.error;
  }

  async call<Answer>(preview: Buffer, ask: Ask<Answer>, signal?: AbortSignal): Promise<Answer> {
    await this.ready(signal);
    const jpeg = await smallJpeg(preview);
    try {
      return await this.#inTime(ask, jpeg, signal);
    } catch (error) {
      if (error instanceof ModelUnavailableError) this.pause(error);
      if (error instanceof PermanentError) {
        // If a blank picture is refused too, the fault is in the settings and not in this asset.
        await unlessAborted(this.#probe(), signal);
        if (this.#refusal) throw this.#refusal.error;
      }
      throw error;
    }
  }

  /** Refuses calls until `retryAfter` has passed and the service has accepted a blank picture. */
  pause(cause: unknown): void {
    this.#refusal = { error: new ModelUnavailableError(messageOf(cause)), at: performance.now() };
  }

  close(): void {
    this.#closing.abort();
  }

  async #inTime<Answer>(ask: Ask<Answer>, jpeg: Buffer, signal?: AbortSignal): Promise<Answer> {
    // Avoid `AbortSignal.any`: on Node.js 20 its timeout can be garbage-collected before it fires.
    const call = new AbortController();
    const abort = (): void => call.abort();
    const stops = [this.#closing.signal, ...(signal ? [signal] : [])];
    for (const stop of stops) stop.throwIfAborted();
    for (const stop of stops) stop.addEventListener('abort', abort);
    const timer = setTimeout(abort, this.#timing.timeout);
    try {
      return await unlessAborted(ask(jpeg, call.signal), call.signal);
    } catch (error) {
      for (const stop of stops) stop.throwIfAborted();
      if (!call.signal.aborted) throw error;
      const problem = `gave no answer in ${this.#timing.timeout / 1000} s`;
      const remedy = `Check that it is up, or raise ${this.#service.section}.timeout`;
      throw new UnreachableError(`${this.#service.subject} ${problem}. ${remedy}.`);
    } finally {
      clearTimeout(timer);
      for (const stop of stops) stop.removeEventListener('abort', abort);
    }
  }

  /** Tests the service with a blank picture. Concurrent callers share one request. */
  #probe(): Promise<void> {
    this.#probing ??= this.#sendBlank().finally(() => (this.#probing = undefined));
    return this.#probing;
  }

  async #sendBlank(): Promise<void> {
    try {
      await this.#inTime(this.#service.ask, await blankJpeg());
      this.#refusal = undefined;
    } catch (error) {
      const isRefusal = error instanceof PermanentError || error instanceof ModelUnavailableError;
      // An outage says nothing about the settings, so it neither starts a pause nor ends one.
      if (!isRefusal && !this.#refusal) throw error;
      this.pause(error);
    }
  }
}
