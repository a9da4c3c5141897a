import { readFile } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { text as wholeText } from 'node:stream/consumers';
import type { FormData } from 'undici';
import { validate as isUuid } from 'uuid';
import { codeOf, messageOf, PermanentError, UnreachableError } from '../platform/errors.ts';
import { VERSION } from '../platform/installation.ts';
import { findAdminToken } from '../platform/secrets.ts';

// Every command loads this file, so the settings and undici are loaded only with the first request.

export interface Sending {
  query?: Record<string, string | string[] | number | boolean | undefined>;
  json?: unknown;
  headers?: Record<string, string>;
  body?: string | Uint8Array | Readable | FormData;
}

/** The server refused a request. The message is its `detail`. */
export class ApiError extends PermanentError {
  override name = 'ApiError';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/**
 * Checks the id first. The server treats anything else in this position as a path in AEM's API,
 * where a request can delete a whole folder.
 */
export function assetRoute(id: string): string {
  if (!isUuid(id)) {
    throw new PermanentError(
      `"${id}" is not an asset id. To find one, run \`millrace status --query WORDS\`.`,
    );
  }
  return `/assets/${id.toLowerCase()}`;
}

/** The instance that `MILLRACE_URL` names, or else the one whose data folder is here. */
async function localAddress(): Promise<string> {
  const { localUrl, readSettings, urlFile } = await import('../platform/settings.ts');
  const settings = readSettings();
  const noted = process.env.MILLRACE_PORT
    ? undefined
    : await readFile(urlFile(settings), 'utf8').catch(() => undefined);
  return settings.MILLRACE_URL ?? noted ?? localUrl(settings);
}

/** The data folder's admin token is never sent to an address that a program has named. */
async function localToken(isAddressGiven: boolean): Promise<string> {
  const settings = (await import('../platform/settings.ts')).readSettings();
  const token =
    settings.MILLRACE_TOKEN ?? (isAddressGiven ? undefined : await findAdminToken(settings));
  if (token) return token;
  if (isAddressGiven)
    throw new PermanentError('Give a `token` with the `url`, or set MILLRACE_TOKEN.');
  throw new PermanentError(
    `There is no token in ${settings.MILLRACE_DATA}. Run this in the folder where Millrace ` +
      'was started, or set MILLRACE_URL and MILLRACE_TOKEN.',
  );
}

export class ApiClient {
  #url: string | undefined;
  #token: string | undefined;

  constructor({ url, token }: { url?: string; token?: string } = {}) {
    this.#url = url?.replace(/\/+$/, '');
    this.#token = token;
  }

  /**
   * Calls any route below `/api`. Throws an `ApiError` if the server refuses, or an `UnreachableError` if a retry may work.
   */
  async call<Reply>(method: string, route: string, sending: Sending = {}): Promise<Reply> {
    const text = await this.text(method, route, sending);
    return (text === '' ? undefined : JSON.parse(text)) as Reply;
  }

  async text(method: string, route: string, sending: Sending = {}): Promise<string> {
    return wholeText(await this.stream(method, route, sending)).catch((cause: unknown) => {
      throw this.#unreachable(cause);
    });
  }

  /** Returns the body of a reply that may be large. */
  async stream(method: string, route: string, sending: Sending = {}): Promise<Readable> {
    const { status, body } = await this.#exchange(method, route, sending);
    if (status < 300) return body;
    const detail =
      detailOf(await wholeText(body).catch(() => '')) ??
      `${this.#url} answered with HTTP ${status}.`;
    throw status >= 500 ? new UnreachableError(detail) : new ApiError(status, detail);
  }

  #unreachable(cause: unknown): Error {
    const problem = `Cannot reach Millrace at ${this.#url} (${codeOf(cause) ?? messageOf(cause)}).`;
    return new UnreachableError(`${problem} Start it, or set MILLRACE_URL.`, { cause });
  }

  async #exchange(
    method: string,
    route: string,
    { query = {}, json, headers, body }: Sending,
  ): Promise<{ status: number; body: Readable }> {
    this.#token ??= await localToken(this.#url !== undefined);
    this.#url ??= await localAddress();
    const { request } = await import('undici');
    try {
      const response = await request(
        route.startsWith('/content/') ? this.#url + route : `${this.#url}/api${route}`,
        {
          method,
          query: Object.fromEntries(
            Object.entries(query).filter(([, value]) => value !== undefined),
          ),
          body: json === undefined ? body : JSON.stringify(json),
          headers: {
            authorization: `Bearer ${this.#token}`,
            'user-agent': `millrace/${VERSION}`,
            ...(json !== undefined && { 'content-type': 'application/json' }),
            ...headers,
          },
        },
      );
      return { status: response.statusCode, body: response.body };
    } catch (cause) {
      throw cause instanceof PermanentError ? cause : this.#unreachable(cause);
    }
  }
}

function detailOf(text: string): string | undefined {
  try {
    return (JSON.parse(text) as { detail?: string }).detail;
  } catch {
    return undefined;
  }
}
