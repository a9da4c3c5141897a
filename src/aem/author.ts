import path from 'node:path';
import { request } from 'undici';
import { z } from 'zod';
import { DAM_ROOT } from '../assets/metadata/aem-properties.ts';
import { UnreachableError } from '../platform/errors.ts';
import { installedFile } from '../platform/installation.ts';
import { ProcessPool } from '../platform/isolation/process-pool.ts';
import type { Metadata, Json } from '../platform/metadata.ts';
import {
  createDownloader,
  type Downloader,
  type FetchConfig,
} from '../processing/fetching/downloader.ts';
import { httpStatusOf, networkError, statusError } from '../processing/fetching/http-failures.ts';
import type { Consume } from '../processing/fetching/locations.ts';
import { readBody } from '../processing/fetching/read-body.ts';
import { authorizer, type Authorize } from './authorization.ts';
import type { AemConfig } from './config.ts';
import { encodePath, originalUrl } from './places.ts';
import type { UploadRequest, UploadService } from './upload-process.ts';

const TIMEOUT_MS = 60_000;
const MAX_REPLY_BYTES = 16 * 2 ** 20;
const UPLOADS_AT_ONCE = 4;

/** Names are relative to an asset's `jcr:content`. Only these belong on that node itself. */
const CONTENT_PROPERTIES = ['onTime', 'offTime'];

const nodeSchema = z.record(z.string(), z.json());

/** The configured AEM author. Paths start with `/content/dam`. */
export class Author {
  readonly #origin: string;
  readonly #authorize: Authorize;
  readonly #downloader: Downloader;
  readonly #uploads = new ProcessPool<UploadService>({
    script: installedFile('dist/src/aem/upload-process.js'),
    size: UPLOADS_AT_ONCE,
  });

  constructor({ author, auth }: AemConfig, fetch: FetchConfig) {
    this.#origin = author;
    this.#authorize = authorizer(auth);
    // The author may have a private address, so its host is allowed. Redirects to other hosts are
    // checked like any other URL.
    const allowHosts = [...fetch.allowHosts, new URL(author).hostname];
    this.#downloader = createDownloader({ ...fetch, allowHosts });
  }

  /** Returns undefined if there is no asset at the path. */
  async metadataOf(asset: string): Promise<Metadata | undefined> {
    const metadata = await this.#readNode(`${encodePath(asset)}/_jcr_content/metadata.json`);
    const content = metadata && (await this.#readNode(`${encodePath(asset)}/_jcr_content.json`));
    const times = Object.entries(content ?? {}).filter(([name]) =>
      CONTENT_PROPERTIES.includes(name),
    );
    return metadata && { ...metadata, ...Object.fromEntries(times) };
  }

  /**
   * Whether there is an asset at the path. It is false if the asset's UUID in AEM differs from the
   * one in `externalId`, which came from an event.
   */
  async holds(asset: string, externalId: string | null): Promise<boolean> {
    const node = await this.#readNode(`${encodePath(asset)}.json`);
    if (!node) return false;
    const uuid = node['jcr:uuid'];
    return (
      typeof uuid !== 'string' ||
      !externalId?.startsWith('urn:aaid:aem:') ||
      externalId.endsWith(uuid)
    );
  }

  readOriginal<Result>(
    asset: string,
    options: { maxBytes: number; signal: AbortSignal },
    consume: Consume<Result>,
  ): Promise<Result> {
    return this.#authorize((authorization) => {
      const credentials = { [new URL(this.#origin).host]: { headers: { authorization } } };
      return this.#downloader.download(
        originalUrl(this.#origin, asset),
        { ...options, credentials },
        consume,
      );
    });
  }

  /**
   * Creates folders from the top down, because AEM does not create missing parents. A 409 is AEM's
   * only way to say that a folder already exists.
   */
  async createFolders(folder: string): Promise<void> {
    if (folder === DAM_ROOT) return;
    await this.createFolders(path.posix.dirname(folder));
    const json = { class: 'assetFolder', properties: { 'jcr:title': path.posix.basename(folder) } };
    await this.#send('POST', apiPath(folder), { json, alsoFine: 409 });
  }

  upload(
    asset: string,
    file: Omit<UploadRequest['file'], 'fileName'>,
    options: { timeoutMs: number; signal: AbortSignal },
  ): Promise<void> {
    const { dir, base: fileName } = path.posix.parse(asset);
    const folderUrl = this.#origin + encodePath(dir);
    return this.#authorize(async (authorization) => {
      const input = { folderUrl, authorization, file: { ...file, fileName } };
      const problem = await this.#uploads.call('upload', input, options);
      if (problem === undefined) return;
      const status = /status code (\d{3})/.exec(problem)?.[1];
      if (status) throw refusal(`AEM, asked to take ${asset},`, Number(status));
      const Failure = problem.includes('connect failed') ? UnreachableError : Error;
      throw new Failure(`Uploading ${asset} to AEM failed: ${problem}`);
    });
  }

  async writeMetadata(asset: string, properties: Metadata): Promise<void> {
    const named = Object.entries(properties).map(([name, value]): [string, Json] => [
      CONTENT_PROPERTIES.includes(name) ? name : `metadata/${name}`,
      value,
    ]);
    const json = { class: 'asset', properties: Object.fromEntries(named) };
    await this.#send('PUT', apiPath(asset), { json });
  }

  async move(asset: string, to: string): Promise<void> {
    const headers = { 'x-destination': apiPath(to), 'x-overwrite': 'F', 'x-depth': 'infinity' };
    await this.#send('MOVE', apiPath(asset), { headers });
  }

  async remove(asset: string): Promise<void> {
    await this.#send('DELETE', apiPath(asset), {});
  }

  async close(): Promise<void> {
    await Promise.all([this.#downloader.close(), this.#uploads.close()]);
  }

  async #readNode(route: string): Promise<Metadata | undefined> {
    try {
      return nodeSchema.parse(JSON.parse(await this.#send('GET', route, {})));
    } catch (error) {
      if (httpStatusOf(error) === 404) return undefined;
      if (!(error instanceof SyntaxError || error instanceof z.ZodError)) throw error;
      throw new Error(`AEM did not answer ${route} with a JSON object. Check aem.author.`, {
        cause: error,
      });
    }
  }

  #send(
    method: string,
    route: string,
    {
      json,
      headers,
      alsoFine,
    }: { json?: object; headers?: Record<string, string>; alsoFine?: number },
  ): Promise<string> {
    const subject = `AEM, asked to ${method} ${route},`;
    return this.#authorize(async (authorization) => {
      const response = await request(this.#origin + route, {
        method,
        headers: {
          authorization,
          ...(json && { 'content-type': 'application/json; charset=utf-8' }),
          ...headers,
        },
        body: json && JSON.stringify(json),
        headersTimeout: TIMEOUT_MS,
        bodyTimeout: TIMEOUT_MS,
      }).catch((error: unknown) => {
        throw networkError(`AEM at ${this.#origin}`, error);
      });
      const { statusCode: status } = response;
      const text = await readBody(response.body, subject, MAX_REPLY_BYTES);
      if (status < 300 || status === alsoFine) return text;
      throw refusal(subject, status, response.headers);
    });
  }
}

function apiPath(damPath: string): string {
  return `/api/assets${encodePath(damPath.slice(DAM_ROOT.length))}`;
}

/**
 * Makes 404, 409 and 412 retryable. AEM answers 404 for a while after it creates something, and 409
 * or 412 to concurrent writes.
 */
function refusal(...[subject, status, headers]: Parameters<typeof statusError>): Error {
  if (![404, 409, 412].includes(status)) return statusError(subject, status, headers);
  const message = `${subject} answered ${status}. If this goes on, check the path and the account's rights.`;
  return Object.assign(new Error(message), { httpStatus: status });
}
