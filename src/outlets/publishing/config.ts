import { z } from 'zod';
import { DAM_ROOT, damFolderSchema } from '../../assets/metadata/aem-properties.ts';
import {
  bucketNameSchema,
  duration,
  filePath,
  namedSections,
} from '../../platform/config-values.ts';
import { scopeFields } from '../../processing/rules/condition.ts';
import type { DeliveryConfig } from '../delivery/config.ts';

const anyTarget = {
  ...scopeFields,
  fields: z
    .array(z.string())
    .optional()
    .describe('The metadata fields to publish, in place of `publicFields`'),
  keepPosition: z
    .boolean()
    .optional()
    .describe(
      'Whether originals keep their GPS position, in place of the top-level `keepPosition`',
    ),
  defer: z.boolean().default(false).describe('Holds new assets back until `millrace publish`'),
  perSecond: z.number().positive().default(20).describe('The rate limit, across all workers'),
  parallelism: z.int().min(1).default(4).describe('How many assets each worker publishes at once'),
};

const treeOfFiles = {
  ...anyTarget,
  original: z
    .boolean()
    .default(true)
    .describe('Publishes the original file, with its embedded metadata'),
  renditions: z
    .array(z.string())
    .default([])
    .describe(
      'The renditions to publish: `preview`, `thumbnail`, `video`, your own profiles, or ' +
        'what a custom step returns',
    ),
  json: z
    .boolean()
    .default(true)
    .describe(
      "Publishes a JSON file with the asset's id, version, size and hash, and its public " +
        'metadata',
    ),
};

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- `TargetConfig` comes from it
function targetSchema(baseFolder: string) {
  return z.discriminatedUnion('type', [
    z.strictObject({
      type: z.literal('folder').describe('Publishes to a folder'),
      path: filePath(baseFolder).describe(
        'The folder. It must be at the same path on every worker that publishes',
      ),
      ...treeOfFiles,
    }),
    z.strictObject({
      type: z.literal('s3').describe('Publishes to a bucket'),
      bucket: bucketNameSchema.describe("The bucket's name"),
      prefix: z.string().default('').describe('The folder in the bucket'),
      maxAge: duration
        .prefault('5m')
        .describe(
          'How long caches may keep a file, even after it is taken down. `millrace publish` ' +
            'applies it to files that are already out',
        ),
      ...treeOfFiles,
    }),
    z.strictObject({
      type: z
        .literal('aem')
        .describe('Publishes to the AEM of the section `aem`. Only one target can have this type'),
      root: damFolderSchema
        .default(DAM_ROOT)
        .describe('The AEM folder that assets are published under'),
      appearsWithin: duration
        .prefault('30m')
        .describe('How long to wait for AEM to show an upload or a move'),
      ...anyTarget,
    }),
  ]);
}
export type TargetConfig = z.output<ReturnType<typeof targetSchema>>;
export type TreeConfig = Exclude<TargetConfig, { type: 'aem' }>;

export function publishConfigSchema(baseFolder: string): z.ZodType<Map<string, TargetConfig>> {
  return namedSections(targetSchema(baseFolder));
}

/** The name under which purges of the CDN are publications. No target's name can have a dot. */
export const CDN = 'delivery.purge';

type Limits = Pick<TargetConfig, 'perSecond' | 'parallelism'>;

interface Outlets {
  publish: ReadonlyMap<string, TargetConfig>;
  delivery?: DeliveryConfig;
}

/** All that publications are made to, each with its limits: the targets, and the CDN. */
export function destinationsOf({ publish, delivery }: Outlets): ReadonlyMap<string, Limits> {
  return delivery?.purge
    ? new Map<string, Limits>([...publish, [CDN, delivery.purge] as const])
    : publish;
}

/** Where a target's files are. Unlike its name, this says whether two targets are the same. */
export function placeOf(target: TargetConfig): string {
  if (target.type !== 's3') return target.type === 'folder' ? target.path : target.type;
  return ['s3:/', target.bucket, ...target.prefix.split('/').filter(Boolean)].join('/');
}

/** The names of the targets that publish to the same place as this one, with its own. */
export function sharersOf(targets: ReadonlyMap<string, TargetConfig>, name: string): string[] {
  const own = targets.get(name);
  if (!own) return [name];
  return [...targets].filter(([, it]) => placeOf(it) === placeOf(own)).map(([sharer]) => sharer);
}

export const publicFieldsSchema = z
  .array(z.string())
  .default(['title', 'description', 'copyright', 'terms']);
