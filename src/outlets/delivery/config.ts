import { availableParallelism } from 'node:os';
import { z } from 'zod';
import { duration, orJust, period, size, webAddress } from '../../platform/config-values.ts';

const COMMON_SIZES = [
  ...[32, 48, 50, 64, 96, 100, 128, 150, 160, 200, 240, 256, 300, 320, 360, 400, 480, 500, 512],
  ...[600, 640, 720, 750, 768, 800, 900, 960, 1000, 1024, 1080, 1200, 1280, 1440, 1600, 1920, 2048],
];

const purgeSchema = z.strictObject({
  url: webAddress,
  headers: z.record(z.string(), z.string()).default({}),
  /** How long shared caches may keep a reply, now that they are told of each change. */
  maxAge: period.prefault('30d'),
  timeout: duration.prefault('15s'),
  perSecond: z.number().positive().default(20),
  parallelism: z.int().min(1).default(4),
});

export const deliveryConfigSchema = z
  .strictObject({
    access: z.enum(['public', 'signed']),
    secret: z.string().min(16).optional(),
    /**
     * The allowed widths and heights. The list limits how many pictures a caller can make us
     * render.
     */
    sizes: z.array(z.int().min(1).max(4096)).min(1).default(COMMON_SIZES),
    /** The allowed values of `background`, for the same reason. A signed URL may have any. */
    backgrounds: z
      .array(z.string())
      .default(['white', 'black', 'transparent', 'fff', 'ffffff', '000', '000000']),
    /** The most that each server keeps of resized pictures, on its disk. */
    cache: size.prefault('1GB'),
    parallelism: z
      .int()
      .min(1)
      .default(() => availableParallelism()),
    /**
     * How long caches may keep a picture, and so how long it may still be served after a
     * withdrawal.
     */
    maxAge: duration.prefault('5m'),
    purge: orJust('url', purgeSchema).optional(),
  })
  .refine(
    ({ access, secret }) => access === 'public' || secret,
    'signed delivery needs a `secret`',
  );

export type DeliveryConfig = z.output<typeof deliveryConfigSchema>;
