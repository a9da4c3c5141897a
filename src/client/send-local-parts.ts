import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { request } from 'undici';
import type { Accepted } from '../http/replies.ts';
import { PermanentError, UnreachableError } from '../platform/errors.ts';
import { readTextFile } from '../platform/read-text.ts';
import { networkError, statusError } from '../processing/fetching/http-failures.ts';
import type { ApiClient } from './api-client.ts';
import { nameOf, type LocalFile } from './local-files.ts';
import { UploadInParts } from './send-in-parts.ts';

/** Sends a file on this computer in parts, and refuses one that changes meanwhile. */
export async function sendLocalParts(
  api: ApiClient,
  file: LocalFile,
  sidecar: LocalFile | undefined,
  fields: Record<string, string | undefined>,
  onBytes: (bytes: number) => void,
): Promise<Accepted> {
  const headers = { 'content-type': 'application/x-www-form-urlencoded' };
  const upload = new UploadInParts(
    { name: nameOf(file), size: file.bytes },
    {
      post: (route, form) => api.call('POST', route, { headers, body: String(form) }),
      put: async (url, start, end) =>
        put(url, await buffer(createReadStream(file.path, { start, end: end - 1 }))),
    },
  );
  const before = await stat(file.path);
  await upload.sendParts(onBytes);
  const after = await stat(file.path);
  if (after.size !== file.bytes || after.mtimeMs !== before.mtimeMs) {
    throw new PermanentError('It is still being written; send it later.');
  }
  return upload.complete({ ...fields, sidecar: sidecar && (await readTextFile(sidecar.path)) });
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
