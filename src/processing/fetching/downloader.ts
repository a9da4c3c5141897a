import { Agent, type Dispatcher } from 'undici';
import { z } from 'zod';
import { duration } from '../../platform/config-values.ts';
import { codeOf, messageOf, PermanentError } from '../../platform/errors.ts';
import { VERSION } from '../../platform/installation.ts';
import { unlessAborted } from '../../platform/unless-aborted.ts';
import { addressPolicy, allowedHostSchema } from './address-policy.ts';
import { decodeBody } from './content-encoding.ts';
import type { Credentials } from './credentials.ts';
import { timeoutError, tooLarge, tooSlow } from './download-limits.ts';
import { fileNameIn } from './file-name.ts';
import { guardedConnector } from './guarded-connector.ts';
import { describeUrl, headerOf, networkError, statusError } from './http-failures.ts';
import { firstHop, headersFor, nextHop, REDIRECT_STATUSES, type Hop } from './redirects.ts';
import { FileServers } from './servers/file-servers.ts';

export const fetchConfigSchema = z
  .strictObject({
    allowHosts: z
      .array(allowedHostSchema)
      .default([])
      .describe(
        'Host names, addresses or ranges such as `10.0.0.0/8` that may be fetched from ' +
          'although they are loopback, private or link-local',
      ),
    connectTimeout: duration.prefault('10s').describe('The time limit for connecting'),
    readTimeout: duration
      .prefault('1m')
      .describe('How long the server may send nothing, before the response or during it'),
    overallTimeout: duration
      .prefault('1h')
      .describe('The time limit for one download, with its redirects'),
    maxRedirects: z
      .int()
      .min(0)
      .max(20)
      .default(5)
      .describe('The most redirects that are followed'),
  })
  .prefault({});

export type FetchConfig = z.output<typeof fetchConfigSchema>;

/** What a server says about the file that it sends. */
export interface Labels {
  contentType: string | undefined;
  fileName: string | undefined;
}

export interface Downloader {
  /**
   * Passes the file's bytes to `consume` and returns its result. Reading them throws if the
   * download is interrupted or exceeds `maxBytes`. Errors from `consume`, and the signal's abort
   * reason, are rethrown unchanged.
   */
  download<T>(
    url: string,
    options: { maxBytes: number; signal?: AbortSignal; credentials?: Credentials },
    consume: (body: AsyncIterable<Uint8Array>, labels: Labels) => Promise<T>,
  ): Promise<T>;
  /** Reaches SFTP, FTPS and FTP servers, under the same settings. */
  servers: FileServers;
  /** Drops every connection. Downloads that are under way fail. */
  close(): Promise<void>;
}

/** A response, with `subject` naming its source in error messages. */
type Answer = Dispatcher.ResponseData & { subject: string };

export function createDownloader(config: FetchConfig): Downloader {
  const agent = new Agent({
    connect: guardedConnector(addressPolicy(config.allowHosts), Math.ceil(config.connectTimeout)),
    headersTimeout: Math.ceil(config.readTimeout),
    bodyTimeout: Math.ceil(config.readTimeout),
  });
  const servers = new FileServers(config);

  return {
    servers,
    async download(url, { maxBytes, signal: callerSignal, credentials = {} }, consume) {
      const start = firstHop(url);
      const ending = new AbortController();
      const { signal } = ending;
      const timer = setTimeout(
        () => ending.abort(tooSlow(describeUrl(start.url), config)),
        config.overallTimeout,
      );
      const passOnAbort = (): void => ending.abort(callerSignal?.reason);
      callerSignal?.addEventListener('abort', passOnAbort);
      try {
        callerSignal?.throwIfAborted();
        const answer = await follow(start, credentials, signal);
        const length = Number(headerOf(answer.headers, 'content-length'));
        if (length > maxBytes) throw tooLarge(answer.subject, maxBytes);
        const body = decodeBody(answer.subject, answer.body, answer.headers['content-encoding']);
        return await consume(read(answer.subject, body, maxBytes, signal), {
          contentType: headerOf(answer.headers, 'content-type'),
          fileName: fileNameIn(headerOf(answer.headers, 'content-disposition') ?? ''),
        });
      } finally {
        clearTimeout(timer);
        callerSignal?.removeEventListener('abort', passOnAbort);
        ending.abort(); // Lets go of every response that was not read to its end.
      }
    },
    close(): Promise<void> {
      servers.close();
      return agent.destroy();
    },
  };

  async function follow(
    start: Hop,
    credentials: Credentials,
    signal: AbortSignal,
  ): Promise<Answer> {
    let hop = start;
    for (let redirects = 0; redirects <= config.maxRedirects; redirects += 1) {
      const answer = await send(hop, headersFor(hop, start, credentials), signal);
      const { subject, statusCode: status, headers } = answer;
      // 206 is only a part of the file.
      if (status >= 200 && status < 300 && status !== 206) return answer;

      answer.body.dump().catch(() => {}); // Drained so that the connection can be used again.
      const location = headerOf(headers, 'location');
      if (!REDIRECT_STATUSES.has(status) || !location) throw statusError(subject, status, headers);
      hop = nextHop(hop, location);
    }
    throw new PermanentError(
      `${describeUrl(start.url)} redirects more than ${config.maxRedirects} times. ` +
        'Give the address of the file itself, or raise fetch.maxRedirects.',
    );
  }

  async function send(
    { url, authorization }: Hop,
    headers: Record<string, string>,
    signal: AbortSignal,
  ): Promise<Answer> {
    const subject = describeUrl(url);
    try {
      const response = agent.request({
        method: 'GET',
        origin: url.origin,
        path: url.pathname + url.search,
        headers: {
          accept: '*/*',
          'accept-encoding': 'identity',
          'user-agent': `millrace/${VERSION}`,
          authorization,
          ...headers,
        },
        signal,
      });
      // undici ignores the abort signal while it is still connecting.
      return { ...(await unlessAborted(response, signal)), subject };
    } catch (error) {
      signal.throwIfAborted();
      if (codeOf(error) === 'UND_ERR_HEADERS_TIMEOUT') throw timeoutError(subject, config);
      throw networkError(subject, error);
    }
  }

  async function* read(
    subject: string,
    body: AsyncIterable<Uint8Array>,
    maxBytes: number,
    signal: AbortSignal,
  ): AsyncGenerator<Uint8Array> {
    let received = 0;
    // Iterate manually, because a `try` around `for await` would also catch errors that the
    // consumer throws into the generator at the yield.
    const chunks = body[Symbol.asyncIterator]();
    for (;;) {
      const chunk = await chunks.next().catch((error: unknown) => {
        signal.throwIfAborted();
        throw interruptedError(subject, error, config);
      });
      signal.throwIfAborted();
      if (chunk.done) return;
      received += chunk.value.byteLength;
      if (received > maxBytes) throw tooLarge(subject, maxBytes);
      yield chunk.value;
    }
  }
}

function interruptedError(subject: string, error: unknown, config: FetchConfig): Error {
  if (codeOf(error) === 'UND_ERR_BODY_TIMEOUT') return timeoutError(subject, config);
  return new Error(
    `${subject} arrived cut short or damaged (${messageOf(error)}). ` +
      'If this goes on, check that server.',
  );
}
