import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import type { AssetView } from '../assets/views/asset-schema.ts';
import type { Accepted } from '../http/replies.ts';
import { codeOf, PermanentError } from '../platform/errors.ts';
import { assetRoute, type ApiClient } from './api-client.ts';
import { nameOf, type LocalFile } from './local-files.ts';
import { LARGEST_WHOLE_FILE } from './send-in-parts.ts';
import { withRetries } from './with-retries.ts';

/** Sends a file and its sidecar. It is safe to repeat, so a broken connection is tried again. */
export async function sendFiles(
  api: ApiClient,
  files: LocalFile[],
  fields: Record<string, string | undefined>,
  onBytes: (bytes: number) => void,
): Promise<Accepted> {
  const [file, sidecar] = files;
  if (file && file.bytes > LARGEST_WHOLE_FILE) {
    const { sendLocalParts } = await import('./send-local-parts.ts');
    return sendLocalParts(api, file, sidecar, fields, onBytes);
  }
  const boundary = randomUUID();
  const { assetId, ...formFields } = fields;
  const pieces = formPieces(boundary, files, formFields);
  const length = pieces.reduce(
    (sum, piece) => sum + (typeof piece === 'string' ? Buffer.byteLength(piece) : piece.bytes),
    0,
  );
  const headers = {
    'content-type': `multipart/form-data; boundary=${boundary}`,
    // With the length stated, a file that is too large is refused before it is sent.
    'content-length': String(length),
    'idempotency-key': randomUUID(),
  };

  return withRetries(onBytes, async (count) => {
    const body = Readable.from(contentOf(pieces, count));
    try {
      if (!assetId) return await api.call<Accepted>('POST', '/uploads', { headers, body });
      const asset = await api.call<AssetView>('POST', `${assetRoute(assetId)}/versions`, {
        headers,
        body,
      });
      return { batchId: asset.batchId, assets: [asset] };
    } finally {
      body.destroy();
    }
  });
}

/** Builds the multipart body by hand, because `FormData` reports no progress. */
function formPieces(
  boundary: string,
  files: LocalFile[],
  fields: Record<string, string | undefined>,
): (string | LocalFile)[] {
  const opening = `--${boundary}\r\nContent-Disposition: form-data;`;
  return [
    ...Object.entries(fields)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => `${opening} name="${name}"\r\n\r\n${value}\r\n`),
    ...files.flatMap((file) => {
      const name = nameOf(file)
        .replace(/\p{Cc}/gu, ' ')
        .replace(/["\\]/g, '\\$&');
      return [`${opening} name="file"; filename="${name}"\r\n\r\n`, file, '\r\n'];
    }),
    `--${boundary}--\r\n`,
  ];
}

async function* contentOf(
  pieces: (string | LocalFile)[],
  onBytes: (bytes: number) => void,
): AsyncGenerator<Buffer> {
  for (const piece of pieces) {
    if (typeof piece === 'string') {
      yield Buffer.from(piece);
      continue;
    }
    let read = 0;
    try {
      for await (const chunk of createReadStream(piece.path) as AsyncIterable<Buffer>) {
        read += chunk.length;
        if (read > piece.bytes) break;
        onBytes(chunk.length);
        yield chunk;
      }
    } catch (error) {
      throw new PermanentError(`It cannot be read (${codeOf(error)}).`);
    }
    if (read !== piece.bytes) throw new PermanentError('It is still being written; send it later.');
  }
}
