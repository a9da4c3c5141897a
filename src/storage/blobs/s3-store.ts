import { Readable } from 'node:stream';
import {
  GetObjectCommand,
  HeadBucketCommand,
  HeadObjectCommand,
  paginateListObjectsV2,
  PutObjectCommand,
  type S3Client,
} from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { getSignedUrl } from '@aws-sdk/s3-request-presigner';
import { forLaterReading } from '../../platform/streams.ts';
import { MissingBlobError, type BlobStore, type ByteRange } from './blob-store.ts';
import type { FileCache } from './file-cache.ts';
import {
  abortUploads,
  bucketError,
  createS3Client,
  deleteObject,
  discoverRegion,
  isMissingKey,
  type S3Place,
} from './s3-client.ts';

const SMALLEST_PART = 8 * 2 ** 20;
const MOST_PARTS = 10_000;

export class S3Store implements BlobStore {
  readonly #client: S3Client = createS3Client();
  #signer: S3Client | undefined;
  readonly #place: S3Place;
  readonly #cache: FileCache;
  readonly #partSize: number;

  constructor(place: S3Place, cache: FileCache, largestFile: number) {
    this.#place = place;
    this.#cache = cache;
    this.#partSize = Math.max(SMALLEST_PART, Math.ceil(largestFile / MOST_PARTS));
  }

  async write(key: string, source: AsyncIterable<Uint8Array>): Promise<void> {
    const body = Readable.from(source, { objectMode: false });
    const upload = new Upload({
      client: this.#client,
      params: { ...this.#object(key), Body: body },
      partSize: this.#partSize,
      queueSize: 2,
    });
    let sourceError: unknown;
    body.once('error', (error) => (sourceError = error));
    try {
      await upload.done();
    } catch (error) {
      throw error === sourceError ? error : bucketError(this.#place.bucket, error);
    } finally {
      body.destroy();
    }
  }

  async read(key: string, range?: ByteRange): Promise<Readable> {
    const Range = range && `bytes=${range.start}-${range.end}`;
    try {
      const { Body } = await this.#client.send(
        new GetObjectCommand({ ...this.#object(key), Range }),
      );
      return forLaterReading(Body as Readable);
    } catch (error) {
      throw isMissingKey(error)
        ? new MissingBlobError(key)
        : bucketError(this.#place.bucket, error);
    }
  }

  withFile<Result>(key: string, use: (file: string) => Promise<Result>): Promise<Result> {
    return this.#cache.withFile(key, () => this.read(key), use);
  }

  async sizeOf(key: string): Promise<number | undefined> {
    try {
      return (await this.#client.send(new HeadObjectCommand(this.#object(key)))).ContentLength;
    } catch (error) {
      if (isMissingKey(error)) return undefined;
      throw bucketError(this.#place.bucket, error);
    }
  }

  async remove(key: string): Promise<void> {
    const object = this.#object(key);
    try {
      await deleteObject(this.#client, object);
      await abortUploads(this.#client, object);
    } catch (error) {
      throw bucketError(this.#place.bucket, error);
    }
  }

  async *keys(): AsyncGenerator<string> {
    const { bucket, prefix } = this.#place;
    const pages = paginateListObjectsV2(
      { client: this.#client },
      { Bucket: bucket, Prefix: prefix },
    );
    for await (const { Contents = [] } of pages) {
      for (const { Key = '' } of Contents) yield Key.slice(prefix.length);
    }
  }

  async writeUrl(key: string, bytes: number, lastsMs: number): Promise<string> {
    // A signed URL cannot follow a redirect to the bucket's region, and with a checksum it would be
    // valid only for an empty body.
    this.#signer ??= createS3Client({
      ...(await discoverRegion(this.#place.bucket)),
      requestChecksumCalculation: 'WHEN_REQUIRED',
    });
    const command = new PutObjectCommand({ ...this.#object(key), ContentLength: bytes });
    return getSignedUrl(this.#signer, command, { expiresIn: lastsMs / 1000 });
  }

  async ping(): Promise<void> {
    const { bucket: Bucket } = this.#place;
    await this.#client.send(new HeadBucketCommand({ Bucket })).catch((error: unknown) => {
      throw bucketError(Bucket, error);
    });
  }

  async close(): Promise<void> {
    this.#client.destroy();
    await this.#cache.close();
  }

  #object(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.#place.bucket, Key: this.#place.prefix + key };
  }
}
