import {
  DeleteObjectCommand,
  GetObjectCommand,
  HeadObjectCommand,
  paginateListObjectsV2,
} from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import {
  abortUploads,
  bucketError,
  isMissingKey,
  s3PlaceOf,
  sharedS3Client,
} from '../../../storage/blobs/s3-client.ts';
import type { Tree } from './file-tree.ts';

/** Object metadata that holds the hash, and so marks an object as one that Millrace wrote. */
const HASH_METADATA = 'millrace-sha256';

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

    hashAt: (path) =>
      client.send(new HeadObjectCommand(objectAt(path))).then(
        ({ Metadata }) => Metadata?.[HASH_METADATA] ?? 'not ours',
        (error: unknown) => (isMissingKey(error) ? undefined : fail(error)),
      ),

    hasOldHeaders: (path) =>
      client
        .send(new HeadObjectCommand(objectAt(path)))
        .then((head) => head.CacheControl !== CacheControl, fail),

    async write(file, replace, publishing): Promise<void> {
      await publishing.requireCurrent();
      const Body = await file.open();
      const params = {
        ...objectAt(file.path),
        Body,
        ContentType: file.type,
        CacheControl,
        Metadata: { [HASH_METADATA]: file.sha256 },
        IfNoneMatch: replace ? undefined : '*',
      };
      const upload = new Upload({ client, params, partSize: 16 * 2 ** 20, queueSize: 2 });
      await upload
        .done()
        .catch(fail)
        .finally(() => Body.destroy());
    },

    remove: async (path) =>
      void (await client.send(new DeleteObjectCommand(objectAt(path))).catch(fail)),

    async tidy(_, paths): Promise<void> {
      for (const path of paths) await abortUploads(client, objectAt(path)).catch(fail);
    },
  };
}
