import { z } from 'zod';
import { duration, period } from '../platform/config-values.ts';
import { timeZoneSchema } from '../platform/dates.ts';
import { fetchConfigSchema } from '../processing/fetching/downloader.ts';
import { lookupConfigSchema } from '../processing/lookup/lookup.ts';
import { mediaConfigSchema } from '../processing/media/media-reader.ts';
import { videoConfigSchema } from '../processing/media/web-video.ts';
import { businessRulesSchema } from '../processing/rules/business-rules.ts';
import type { Condition } from '../processing/rules/condition.ts';
import { taggingConfigSchema } from '../processing/tagging/create-tagger.ts';
import { chatConfigSchema } from '../processing/tagging/remote/config.ts';
import { mappingConfigSchema } from '../processing/taxonomy/map-terms.ts';
import type { Taxonomy } from '../processing/taxonomy/taxonomy.ts';
import type { ServicesWith } from '../storage/services.ts';
import { accessConfigSchema, hubConfigSchema } from './access/config.ts';
import { approvalRulesSchema } from './approval/rules.ts';
import { checksSchema, spotChecksSchema } from './checks/config.ts';
import { filingRulesSchema } from './filing/filing-rules.ts';
import { galleriesConfigSchema } from './galleries/config.ts';
import { limitsConfigSchema } from './intake/limits.ts';
import { customStepsSchema } from './steps/custom-steps.ts';
import { renditionsConfigSchema } from './steps/renditions.ts';
import { stepsConfigSchema } from './steps/step-options.ts';

/** The sections of the configuration file that govern an asset's life. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- `Config` comes from it
export function assetsSections(baseFolder: string) {
  return {
    limits: limitsConfigSchema,
    fetch: fetchConfigSchema,
    filing: filingRulesSchema,
    media: mediaConfigSchema,
    renditions: renditionsConfigSchema,
    video: videoConfigSchema,
    businessRules: businessRulesSchema,
    lookup: lookupConfigSchema.optional(),
    tagging: taggingConfigSchema(baseFolder),
    describe: chatConfigSchema.optional(),
    mapping: mappingConfigSchema,
    approval: approvalRulesSchema,
    checks: checksSchema,
    spotChecks: spotChecksSchema,
    galleries: galleriesConfigSchema.optional(),
    access: accessConfigSchema,
    hub: hubConfigSchema,
    timeZone: timeZoneSchema,
    /** How long before an asset expires that is announced. */
    expiryNotice: period.prefault('14d'),
    steps: stepsConfigSchema,
    customSteps: customStepsSchema(baseFolder),
    /** How many assets of an import, or of jobs, may be in the pipeline at once. */
    bulkWindow: z.int().min(1).default(200),
    /** How long a step's worker may be silent before the step goes to another worker. */
    heartbeatTimeout: duration.refine((ms) => ms >= 2000, 'expected at least 2s').prefault('3s'),
    sweepEvery: duration.prefault('1m'),
    queuePrefix: z
      .string()
      .regex(/^[\w.-]{1,100}$/, 'expected letters, digits, dots and dashes')
      .default('millrace'),
  };
}

type Sections = z.output<z.ZodObject<ReturnType<typeof assetsSections>>>;

/** The part of the configuration that this floor (layer of the source) may use. */
export interface Config extends Sections {
  taxonomy: Taxonomy;
  feeds: ReadonlyMap<
    string,
    { folder?: string; approval?: 'auto' | 'manual'; reviewFields?: string[] }
  >;
  publish: ReadonlyMap<string, Pick<Condition, 'folder' | 'metadata'>>;
}

export type Services = ServicesWith<Config>;
