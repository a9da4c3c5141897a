import { createHash } from 'node:crypto';
import type { ModelStatus, Tagger, TaggerIdentity, Tagging } from '../tagger.ts';
import { GuardedService, type Ask, type Timing } from './guarded-service.ts';

/** One outside service's wire format. */
export interface VisionService {
  /** Starts each message: "The tagger at …". */
  subject: string;
  model: string;
  /** Whatever the tags depend on besides the picture. It goes into the recipe as JSON. */
  ingredients: unknown;
  ask: Ask<Tagging>;
  close(): Promise<void>;
}

export class RemoteTagger implements Tagger {
  readonly #service: VisionService;
  readonly #guard: GuardedService;
  readonly #identity: TaggerIdentity;
  readonly #ask: Ask<Tagging> = (jpeg, signal) => this.#service.ask(jpeg, signal);

  constructor(service: VisionService, timing: Timing) {
    const { subject, model, ingredients } = service;
    this.#service = service;
    this.#guard = new GuardedService({ subject, section: 'tagging', ask: this.#ask }, timing);
    const digest = createHash('sha256').update(JSON.stringify(ingredients));
    this.#identity = { model, recipe: digest.digest('hex').slice(0, 32) };
  }

  get status(): ModelStatus {
    return this.#guard.status;
  }

  async ready(signal?: AbortSignal): Promise<TaggerIdentity> {
    await this.#guard.ready(signal);
    return this.#identity;
  }

  tag(preview: Buffer, signal?: AbortSignal): Promise<Tagging> {
    return this.#guard.call(preview, this.#ask, signal);
  }

  async close(): Promise<void> {
    this.#guard.close();
    await this.#service.close();
  }
}
