import { text } from 'node:stream/consumers';
import { Agent, request } from 'undici';
import { z } from 'zod';
import { PermanentError, UnreachableError } from '../../../platform/errors.ts';
import {
  describeUrl,
  networkError,
  retryAfterOf,
  statusError,
} from '../../fetching/http-failures.ts';
import { ModelUnavailableError } from '../tagger.ts';
import type { ChatConfig } from './config.ts';

const LARGEST_ANSWER = 1024 * 1024;

const completionSchema = z.object({
  choices: z.array(
    z.object({
      finish_reason: z.string().nullish(),
      message: z.object({ content: z.string().nullish(), refusal: z.string().nullish() }),
    }),
  ),
});

const failureSchema = z.object({
  error: z.object({ message: z.string(), code: z.unknown().optional() }),
});

interface Answer {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  body: unknown;
}

export interface ChatQuestion {
  prompt: string;
  /** The request's `response_format`. */
  format: object;
}

export interface ChatReply {
  text: string;
  /** The model ran out of tokens. */
  isCutShort: boolean;
}

/** Asks about a picture, on any server that has OpenAI's chat completions API and a vision model. */
export class ChatClient {
  readonly subject: string;
  readonly url: URL;
  readonly #config: ChatConfig;
  readonly #section: string;
  // The caller's own time limit covers the whole call.
  readonly #agent = new Agent({
    headersTimeout: 0,
    bodyTimeout: 0,
    maxResponseSize: LARGEST_ANSWER,
  });
  #temperature: number | undefined = 0;

  /** Messages call the server by `name`, and point to that `section` of the configuration. */
  constructor(config: ChatConfig, { name, section }: { name: string; section: string }) {
    this.#config = config;
    this.#section = section;
    this.url = completionsUrl(config.url);
    this.subject = `${name} at ${describeUrl(this.url)}`;
  }

  /** Undefined if the model declines to answer. */
  async ask(
    question: ChatQuestion,
    jpeg: Buffer,
    signal: AbortSignal,
  ): Promise<ChatReply | undefined> {
    const temperature = this.#temperature;
    const answer = await this.#post(question, jpeg, signal);
    if (answer.status === 200) return this.#replyIn(answer.body);

    const failure = failureSchema.safeParse(answer.body).data?.error;
    // Some reasoning models accept only their default temperature.
    if (answer.status === 400 && temperature === 0 && /temperature/i.test(failure?.message ?? '')) {
      this.#temperature = undefined;
      return this.ask(question, jpeg, signal);
    }
    throw this.#errorFor(answer, failure);
  }

  /** The error for a reply that does not have what was `wanted`. */
  unreadable({ isCutShort }: ChatReply, wanted: string): Error {
    return new Error(
      isCutShort
        ? `${this.subject} ran out of tokens. Raise its limit in ${this.#section}.parameters.`
        : `${this.subject} did not reply with ${wanted} in JSON. Use a model that follows a schema.`,
    );
  }

  async close(): Promise<void> {
    await this.#agent.destroy();
  }

  async #post(
    { prompt, format }: ChatQuestion,
    jpeg: Buffer,
    signal: AbortSignal,
  ): Promise<Answer> {
    const { model, apiKey, parameters } = this.#config;
    const content = [
      { type: 'text', text: prompt },
      {
        type: 'image_url',
        image_url: { url: `data:image/jpeg;base64,${jpeg.toString('base64')}` },
      },
    ];
    const body = JSON.stringify({
      temperature: this.#temperature,
      response_format: format,
      ...parameters,
      model,
      stream: false,
      messages: [{ role: 'user', content }],
    });
    const headers = {
      'content-type': 'application/json',
      ...(apiKey && { authorization: `Bearer ${apiKey}` }),
    };
    try {
      const options = { method: 'POST', headers, body, signal, dispatcher: this.#agent } as const;
      const response = await request(this.url, options);
      const answer = jsonOrNothing(await text(response.body));
      return { status: response.statusCode, headers: response.headers, body: answer };
    } catch (cause) {
      throw networkError(this.subject, cause);
    }
  }

  #replyIn(body: unknown): ChatReply | undefined {
    const choice = completionSchema.safeParse(body).data?.choices[0];
    if (!choice) {
      throw new PermanentError(
        `${this.subject} gave no chat completion. Check ${this.#section}.url.`,
      );
    }
    const { message, finish_reason: ending } = choice;
    if (message.refusal || ending === 'content_filter') return undefined;
    return { text: message.content ?? '', isCutShort: ending === 'length' };
  }

  #errorFor({ status, headers }: Answer, failure?: { message: string; code?: unknown }): Error {
    const answered = `${this.subject} answered ${status}`;
    // Omit the server's message, because with these statuses it may quote all or part of the key.
    if (status === 401 || status === 403) {
      return new ModelUnavailableError(
        `${answered}. Check ${this.#section}.apiKey and what it may use.`,
      );
    }
    if (status === 402 || failure?.code === 'insufficient_quota') {
      return new ModelUnavailableError(`${answered}: the account has no credit. Add some.`);
    }
    const classed = statusError(this.subject, status, headers);
    if (classed instanceof UnreachableError) return classed;
    // Any other server error is an outage too, and may come with a Retry-After header.
    if (status >= 500 || status === 408) {
      const retryAfterMs = retryAfterOf(headers);
      return new UnreachableError(`${answered}. If this goes on, check it.`, { retryAfterMs });
    }

    const said = failure ? ` (${this.#withoutKey(failure.message).slice(0, 300)})` : '';
    const message = `${answered}${said}. Check ${this.#section}.url and ${this.#section}.model.`;
    const isMisdirected = status < 400 || status === 404 || failure?.code === 'model_not_found';
    return isMisdirected ? new ModelUnavailableError(message) : new PermanentError(message);
  }

  #withoutKey(message: string): string {
    const { apiKey } = this.#config;
    return apiKey ? message.replaceAll(apiKey, '[key]') : message;
  }
}

/** Accepts the server's origin, its base URL (`…/v1`) or the full endpoint URL. */
function completionsUrl(given: string): URL {
  const url = new URL(given);
  const base = url.pathname.replace(/\/$/, '').replace(/\/chat\/completions$/, '');
  const isWhole = url.pathname.includes('/chat/completions');
  url.pathname = `${base || (isWhole ? '' : '/v1')}/chat/completions`;
  return url;
}

function jsonOrNothing(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}
