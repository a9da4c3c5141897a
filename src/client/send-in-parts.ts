import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { request } from 'undici';
import type { Accepted } from '../http/replies.ts';
import type { Initiated } from '../http/routes/direct-upload.ts';
import { PermanentError, UnreachableError } from '../platform/errors.ts';
import { readTextFile } from '../platform/read-text.ts';
import { networkError, statusError } from '../processing/fetching/http-failures.ts';
import type { ApiClient } from './api-client.ts';
import { nameOf, type LocalFile } from './local-files.ts';
import { withRetries } from './with-retries.ts';

/**
 * Sends a file by the direct upload protocol. After a broken connection it resumes at the current
 * part.
 */
export async function sendInParts(
  api: ApiClient,
  file: LocalFile,
  sidecar: LocalFile | undefined,
  fields: Record<string, string | undefined>,
  onBytes: (bytes: number) => void,
): Promise<Accepted> {
  function post<Reply>(route: string, form: Record<string, string | undefined>): Promise<Reply> {
    const given = Object.entries({ ...form, byRules: 'true' }).filter(
      ([, value]) => value !== undefined,
    );
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    const body = String(new URLSearchParams(given));
    return withRetries(onBytes, () => api.call<Reply>('POST', route, { headers, body }));
  }

  const before = await stat(file.path);
  const named = { fileName: nameOf(file), fileSize: String(file.bytes) };
  const { completeURI, files } = await post<Initiated>('/content/dam.initiateUpload.json', named);
  const [{ uploadToken, uploadURIs, maxPartSize }] = files as [Initiated['files'][number]];
  for (const [index, url] of uploadURIs.entries()) {
    const start = index * maxPartSize;
    const part = await buffer(createReadStream(file.path, { start, end: start + maxPartSize - 1 }));
    await withRetries(onBytes, () => put(url, part));
    onBytes(part.length);
  }

  const after = await stat(file.path);
  if (after.size !== file.bytes || after.mtimeMs !== before.mtimeMs) {
    throw new PermanentError('It is still being written; send it later.');
  }
  return post(completeURI, {
    ...fields,
    uploadToken,
    sidecar: sidecar && (await readTextFile(sidecar.path)),
  });
}

async function put(url: string, body: Buffer): Promise<void> {
  const { origin } = new URL(url);
  const response = await request(url, { method: 'PUT', body }).catch((error: unknown) => {
    throw new UnreachableError(networkError(origin, error).message);
  });
  await response.body.dump();
  if (response.statusCode < 300) return;
  const error = statusError(origin, response.statusCode);
  throw response.statusCode >= 500 ? new UnreachableError(error.message) : error;
}
