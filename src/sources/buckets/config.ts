import { z } from 'zod';
import { bucketNameSchema, namedSections } from '../../platform/config-values.ts';

const watchedBucketSchema = z.strictObject({
  bucket: bucketNameSchema.describe(
    "The bucket's name. Events for any other bucket are refused with 403",
  ),
  prefix: z
    .string()
    .transform((text) => `${text}/`.replace(/\/+$/, '/').replace(/^\/+/, ''))
    .prefault('')
    .describe(
      'Only objects in this folder of the bucket are imported. `photos` does not match ' +
        '`photos-private/`',
    ),
  token: z
    .string()
    .regex(/^\S{16,}$/, 'expected a secret of at least 16 characters, with no spaces')
    .describe('A secret of at least 16 characters, which notifications send as a bearer token'),
  mirror: z
    .boolean()
    .default(false)
    .describe('Keeps the folders below the prefix, unless a filing rule puts the asset elsewhere'),
});
export type WatchedBucket = z.output<typeof watchedBucketSchema>;

export const bucketsConfigSchema = namedSections(watchedBucketSchema);
