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
  /** Overrides `publicFields` for this target. */
  fields: z.array(z.string()).optional(),
  /** Overrides the top-level `keepPosition`. */
  keepPosition: z.boolean().optional(),
  defer: z.boolean().default(false),
  perSecond: z.number().positive().default(20),
  parallelism: z.int().min(1).default(4),
};

const treeOfFiles = {
  ...anyTarget,
  original: z.boolean().default(true),
  renditions: z.array(z.string()).default([]),
  json: z.boolean().default(true),
};

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- `TargetConfig` comes from it
function targetSchema(baseFolder: string) {
  return z.discriminatedUnion('type', [
    z.strictObject({ type: z.literal('folder'), path: filePath(baseFolder), ...treeOfFiles }),
    z.strictObject({
      type: z.literal('s3'),
      bucket: bucketNameSchema,
      prefix: z.string().default(''),
      /** How long caches may keep a file, even after it is taken down. */
      maxAge: duration.prefault('5m'),
      ...treeOfFiles,
    }),
    z.strictObject({
      type: z.literal('aem'),
      root: damFolderSchema.default(DAM_ROOT),
      appearsWithin: duration.prefault('30m'),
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
