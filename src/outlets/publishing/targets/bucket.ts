import {
  GetObjectCommand,
  HeadObjectCommand,
  paginateListObjectsV2,
  S3ServiceException,
} from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import {
  abortUploads,
  bucketError,
  deleteObject,
  isMissingKey,
  s3PlaceOf,
  sharedS3Client,
} from '../../../storage/blobs/s3-client.ts';
import type { Tree } from './file-tree.ts';

/** Object metadata that holds the hash, and so marks an object as one that Millrace wrote. */
const HASH_METADATA = 'millrace-sha256';

/** Buckets that have answered 501 to a write with `If-None-Match`, as those of Backblaze B2 do. */
const lacksConditionalWrites = new Set<string>();

interface BucketOptions {
  bucket: string;
  prefix: string;
  maxAge: number;
}

export function bucketTree({ bucket, prefix, maxAge }: BucketOptions): Tree {
  // Without this header, a CDN keeps a file for as long as it likes, which is commonly a day.
  const CacheControl = `max-age=${Math.floor(maxAge / 1000)}`;
  const client = sharedS3Client();
  const start = s3PlaceOf(`s3://${bucket}/${prefix}`).prefix;
  const objectAt = (path: string): { Bucket: string; Key: string } => ({
    Bucket: bucket,
    Key: start + path.slice(1),
  });
  const fail = (error: unknown): never => {
    throw bucketError(bucket, error);
  };

  const hashAt: Tree['hashAt'] = (path) =>
    client.send(new HeadObjectCommand(objectAt(path))).then(
      ({ Metadata }) => Metadata?.[HASH_METADATA] ?? 'not ours',
      (error: unknown) => (isMissingKey(error) ? undefined : fail(error)),
    );

  const upload = async (file: Parameters<Tree['write']>[0], IfNoneMatch?: '*'): Promise<void> => {
    const Body = await file.open();
    const params = {
      ...objectAt(file.path),
      Body,
      ContentType: file.type,
      CacheControl,
      Metadata: { [HASH_METADATA]: file.sha256 },
      IfNoneMatch,
    };
    await new Upload({ client, params, partSize: 16 * 2 ** 20, queueSize: 2 })
      .done()
      .catch(fail)
      .finally(() => Body.destroy());
  };

  return {
    async *paths(beginning = '/'): AsyncGenerator<string> {
      const Prefix = objectAt(beginning).Key;
      const pages = paginateListObjectsV2({ client }, { Bucket: bucket, Prefix });
      for await (const { Contents = [] } of pages) {
        for (const { Key = '' } of Contents) yield `/${Key.slice(start.length)}`;
      }
    },

    startOf: (path, bytes) =>
      client.send(new GetObjectCommand({ ...objectAt(path), Range: `bytes=0-${bytes - 1}` })).then(
        ({ Body }) => Body?.transformToString(),
        // S3 rejects a range request for an empty object.
        (error: Error) =>
          isMissingKey(error) || error.name === 'InvalidRange' ? undefined : fail(error),
      ),

    hashAt,

    hasOldHeaders: (path) =>
      client
        .send(new HeadObjectCommand(objectAt(path)))
        .then((head) => head.CacheControl !== CacheControl, fail),

    async write(file, replace, publishing): Promise<void> {
      const isConditional = !replace && !lacksConditionalWrites.has(bucket);
      // Where the store cannot refuse to overwrite, looking just before the write is the next best.
      if (!replace && !isConditional && (await hashAt(file.path)) !== undefined)
        fail(new Error(`Another program has just written ${file.path}.`));
      await publishing.requireCurrent();
      try {
        await upload(file, isConditional ? '*' : undefined);
      } catch (error) {
        if (!isConditional || !isNotImplemented(error)) throw error;
        lacksConditionalWrites.add(bucket);
        await abortUploads(client, objectAt(file.path)).catch(fail);
        await this.write(file, replace, publishing);
      }
    },

    remove: (path) => deleteObject(client, objectAt(path)).catch(fail),

    async tidy(_, paths): Promise<void> {
      for (const path of paths) await abortUploads(client, objectAt(path)).catch(fail);
    },
  };
}

function isNotImplemented(error: unknown): boolean {
  const { cause } = error as Error;
  return cause instanceof S3ServiceException && cause.name === 'NotImplemented';
}
