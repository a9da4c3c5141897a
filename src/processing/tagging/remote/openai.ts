import type { Logger } from '../../../platform/log.ts';
import { describeUrl } from '../../fetching/http-failures.ts';
import type { Taxonomy } from '../../taxonomy/taxonomy.ts';
import type { Tagging } from '../tagger.ts';
import { ChatClient } from './chat-client.ts';
import { promptFor, readReply, RESPONSE_FORMAT } from './chat-prompt.ts';
import type { OpenAiConfig } from './config.ts';
import type { VisionService } from './remote-tagger.ts';

/** Gets tags from an OpenAI-compatible endpoint. */
export class OpenAiService implements VisionService {
  readonly subject: string;
  readonly model: string;
  readonly ingredients: unknown;
  readonly #client: ChatClient;
  readonly #maxTags: number;
  readonly #taxonomy: Taxonomy;
  readonly #log: Logger;
  readonly #prompt: string;

  constructor(config: OpenAiConfig, taxonomy: Taxonomy, log: Logger) {
    this.#client = new ChatClient(config, { name: 'The tagger', section: 'tagging' });
    this.#maxTags = config.maxTags;
    this.#taxonomy = taxonomy;
    this.#log = log;
    this.#prompt = promptFor(taxonomy, config.maxTags);
    this.subject = this.#client.subject;
    this.model = config.model;
    this.ingredients = [
      describeUrl(this.#client.url),
      config.model,
      config.parameters,
      this.#prompt,
    ];
  }

  async ask(jpeg: Buffer, signal: AbortSignal): Promise<Tagging> {
    const question = { prompt: this.#prompt, format: RESPONSE_FORMAT };
    const reply = await this.#client.ask(question, jpeg, signal);
    if (!reply) {
      this.#log.warn(`${this.subject} declined to describe a picture, which gets no tags`);
      return { tags: [] };
    }
    const tagging = readReply(reply.text, this.#taxonomy, this.#maxTags);
    if (!tagging) throw this.#client.unreadable(reply, 'tags');
    return tagging;
  }

  close(): Promise<void> {
    return this.#client.close();
  }
}
