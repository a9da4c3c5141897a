import { z } from 'zod';
import {
  duration,
  oneForEachCore,
  orJust,
  period,
  size,
  webAddress,
} from '../../platform/config-values.ts';

const COMMON_SIZES = [
  ...[32, 48, 50, 64, 96, 100, 128, 150, 160, 200, 240, 256, 300, 320, 360, 400, 480, 500, 512],
  ...[600, 640, 720, 750, 768, 800, 900, 960, 1000, 1024, 1080, 1200, 1280, 1440, 1600, 1920, 2048],
];

const purgeSchema = z.strictObject({
  url: webAddress.describe('The address that is called. `purge: URL` is short for this alone'),
  headers: z.record(z.string(), z.string()).default({}).describe('Headers to send with each call'),
  maxAge: period
    .prefault('30d')
    .describe(
      'How long shared caches may keep a reply (`s-maxage`), though never beyond an expiry',
    ),
  timeout: duration.prefault('15s').describe('The time limit for one call'),
  perSecond: z
    .number()
    .positive()
    .default(20)
    .describe('The rate limit, across all workers. Takedowns are not counted against it'),
  parallelism: z.int().min(1).default(4).describe('How many purges each worker makes at once'),
});

export const deliveryConfigSchema = z
  .strictObject({
    access: z
      .enum(['public', 'signed'])
      .describe('Whether anyone may ask for a picture, or only with a signed URL'),
    secret: z
      .string()
      .min(16)
      .optional()
      .describe('The key that signs URLs, of at least 16 characters'),
    sizes: z
      .array(z.int().min(1).max(4096))
      .min(1)
      .default(COMMON_SIZES)
      .describe(
        'The allowed widths and heights. The list limits how many pictures a caller can have ' +
          'made',
      ),
    backgrounds: z
      .array(z.string())
      .default(['white', 'black', 'transparent', 'fff', 'ffffff', '000', '000000'])
      .describe('The allowed values of `background`. A signed URL may have any'),
    cache: size
      .prefault('1GB')
      .describe('The most that each server keeps of resized pictures, on its disk'),
    parallelism: oneForEachCore().describe('How many ordinary pictures each server makes at once'),
    maxAge: duration
      .prefault('5m')
      .describe('How long browsers and caches may keep a picture, even after it is taken down'),
    purge: orJust('url', purgeSchema)
      .optional()
      .describe('Purges your CDN after each change. Servers and workers both need this setting'),
  })
  .refine(
    ({ access, secret }) => access === 'public' || secret,
    'signed delivery needs a `secret`',
  );

export type DeliveryConfig = z.output<typeof deliveryConfigSchema>;
