import { hash } from 'node:crypto';
import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { PermanentError, whyUnreadable } from '../../platform/errors.ts';
import { forLaterReading } from '../../platform/streams.ts';
import type { Downloader, Labels } from './downloader.ts';
import { isOnServer } from './servers/addresses.ts';
import type { ReadOptions } from './servers/file-servers.ts';
import { isInZip, zipMemberAt } from './zip-location.ts';

// A location is an http(s), file, s3, sftp, ftp(s) or zip URL. All but the first can arise only from
// the configuration.

export type Consume<Result> = (body: AsyncIterable<Uint8Array>, labels?: Labels) => Promise<Result>;

export class MissingObjectError extends PermanentError {}

export function s3Location(bucket: string, key: string): string {
  return `s3://${bucket}/${key.split('/').map(encodeURIComponent).join('/')}`;
}

/** Avoids `URL`, which would resolve `..` in a key as a parent folder. */
export function s3ObjectOf(location: string): { Bucket: string; Key: string } {
  const [Bucket = '', ...levels] = location.slice('s3://'.length).split('/');
  return { Bucket, Key: decodeURIComponent(levels.join('/')) };
}

/**
 * A location that is safe for a message. It omits credentials, and the query, which may hold a
 * signature.
 */
export function describeLocation(location: string): string {
  if (location.startsWith('file:')) return fileURLToPath(location);
  if (isInZip(location)) {
    const { archive, path } = zipMemberAt(location);
    return `${describeLocation(archive)}/${path}`;
  }
  return location.replace(/[?#].*/s, '').replace(/\/\/[^/]*@/, '//');
}

const SIGNATURE =
  /^(x-(amz|goog|oss)-.*|.*(signature|token|hmac|expir[a-z]*)|sig|s[eptvr]|sk[a-z]+|exp|policy|key-pair-id|awsaccesskeyid|googleaccessid|auth|ts|timestamp|nonce)$/i;

/** A URL without the parts of its query that are, by their names, a signature that changes. */
export function withoutSignature(url: string): string {
  const [address = '', ...query] = url.split(/[?&]/);
  const kept = query.filter((pair) => !SIGNATURE.test(pair.replace(/=.*/s, '')));
  return kept.length > 0 ? `${address}?${kept.join('&')}` : address;
}

/**
 * Hashes by which a URL can be recognised without being kept: with its query, without it, and by the
 * end of its path.
 */
export function hashesOfUrl(url: string): string[] {
  const address = url.replace(/\?.*/s, '');
  return [withoutSignature(url), address, address.slice(address.lastIndexOf('/') + 1)].map((each) =>
    hash('sha256', each).slice(0, 16),
  );
}

export function readLocation<Result>(
  downloader: Downloader,
  location: string,
  options: ReadOptions,
  consume: Consume<Result>,
): Promise<Result> {
  if (location.startsWith('file:'))
    return readFile(fileURLToPath(location), options.signal, consume);
  if (location.startsWith('s3:')) return readObject(location, options.signal, consume);
  if (isOnServer(location)) return downloader.servers.download(location, options, consume);
  return downloader.download(location, options, consume);
}

/**
 * Replacing an open file does not affect the read, but rewriting it in place does, so this throws
 * if the file changed while it was read.
 */
async function readFile<Result>(
  file: string,
  signal: AbortSignal | undefined,
  consume: Consume<Result>,
): Promise<Result> {
  const handle = await open(file).catch((error: unknown) => {
    throw new PermanentError(
      `The file '${file}' ${whyUnreadable(error)}. Every worker must be able to read it.`,
    );
  });
  async function* content(): AsyncGenerator<Uint8Array> {
    const before = await handle.stat();
    // A stream that is made with an aborted signal also emits the error where nothing listens.
    signal?.throwIfAborted();
    yield* handle.createReadStream({ autoClose: false, highWaterMark: 256 * 1024, signal });
    const after = await handle.stat();
    if (after.size === before.size && after.mtimeMs === before.mtimeMs) return;
    throw new Error(`The file '${file}' changed while it was being read.`);
  }
  return consume(content()).finally(() => handle.close());
}

async function readObject<Result>(
  location: string,
  abortSignal: AbortSignal | undefined,
  consume: Consume<Result>,
): Promise<Result> {
  const { GetObjectCommand } = await import('@aws-sdk/client-s3');
  const { bucketError, isMissingKey, sharedS3Client } =
    await import('../../storage/blobs/s3-client.ts');
  const object = s3ObjectOf(location);
  const { Body } = await sharedS3Client()
    .send(new GetObjectCommand(object), { abortSignal })
    .catch((error: unknown) => {
      if (isMissingKey(error)) throw new MissingObjectError(`${location} does not exist.`);
      throw bucketError(object.Bucket, error);
    });
  const body = forLaterReading(Body as Readable);
  return consume(body).finally(() => body.destroy());
}

export function hostOf(location: string): string {
  return location.split('/', 3).join('/');
}
