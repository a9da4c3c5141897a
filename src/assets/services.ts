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
    limits: limitsConfigSchema.describe('Limits on what is sent and kept. See docs/intake.md'),
    fetch: fetchConfigSchema.describe(
      'How files are downloaded, for webhooks, feeds and custom steps. See docs/intake.md',
    ),
    filing: filingRulesSchema.describe(
      "The rules that choose an asset's folder. Your list replaces the default rules. See " +
        'docs/rules.md',
    ),
    media: mediaConfigSchema.describe('Limits on decoding files. See docs/files.md'),
    renditions: renditionsConfigSchema.describe(
      'The pictures that are made of each asset. A name takes one profile, or a list of ' +
        'which the first that matches is used. Unless a profile of that name matches, ' +
        '`preview` is a JPEG within 1280 × 1280, and `thumbnail` a WebP within 320 × 320. ' +
        'See docs/files.md',
    ),
    video: videoConfigSchema.describe('The MP4 that is made of each video. See docs/files.md'),
    businessRules: businessRulesSchema.describe(
      'The rules that add metadata to an asset. Your list replaces the default rules. See ' +
        'docs/rules.md',
    ),
    lookup: lookupConfigSchema
      .optional()
      .describe("Another system to ask for each asset's metadata. See docs/metadata.md"),
    tagging: taggingConfigSchema(baseFolder).describe(
      'The model that tags pictures. It may be given as its `type` alone, as in `tagging: ' +
        'none`. See docs/tagging.md',
    ),
    describe: chatConfigSchema
      .optional()
      .describe('An OpenAI-compatible endpoint that writes alt text. See docs/tagging.md'),
    mapping: mappingConfigSchema.describe(
      'How tags and metadata become terms. See docs/taxonomy.md',
    ),
    approval: approvalRulesSchema.describe(
      'Who must approve an asset. The first rule that matches applies, and with none an ' +
        'asset needs one approver. See docs/approval.md',
    ),
    checks: checksSchema.describe(
      'What assets must pass, or else be reviewed or rejected. See docs/checks.md',
    ),
    spotChecks: spotChecksSchema.describe(
      'How automatic approvals are sampled. See docs/checks.md',
    ),
    galleries: galleriesConfigSchema
      .optional()
      .describe('Groups the public pictures of each product. See docs/delivery.md'),
    access: accessConfigSchema.describe(
      'How people sign in, and what they may approve. See docs/access.md',
    ),
    hub: hubConfigSchema.describe('The fields that the web app shows. See docs/hub.md'),
    timeZone: timeZoneSchema.describe(
      'The time zone for schedules, and for dates without an offset',
    ),
    expiryNotice: period
      .prefault('14d')
      .describe('How long before an asset expires that is announced'),
    steps: stepsConfigSchema.describe(
      'The retries and limits of each built-in step. See docs/pipeline.md',
    ),
    customSteps: customStepsSchema(baseFolder).describe(
      'Your own steps, each a `module` or a service at a `url`. See docs/custom-steps.md',
    ),
    bulkWindow: z
      .int()
      .min(1)
      .default(200)
      .describe(
        'How many assets of an import, or of jobs, may be in the pipeline at once. Assets ' +
          'that have failed or wait for approval do not count, but those that wait for a ' +
          'callback do',
      ),
    heartbeatTimeout: duration
      .refine((ms) => ms >= 2000, 'expected at least 2s')
      .prefault('3s')
      .describe(
        "How long a step's worker may be silent before the step goes to another worker. " +
          'Raise it if steps start again although no worker died, as over a slow link to ' +
          'Temporal. It is at least 2s, and applies to the workflows of assets that start ' +
          'afterwards. Imports and jobs always allow 8s',
      ),
    sweepEvery: duration
      .prefault('1m')
      .describe(
        'How often the sweep looks for lost workflows, and how long a removal may go ' +
          'unanswered before it is reported',
      ),
    queuePrefix: z
      .string()
      .regex(/^[\w.-]{1,100}$/, 'expected letters, digits, dots and dashes')
      .default('millrace')
      .describe(
        "The prefix of each task queue's name. Two installations in one namespace need " +
          'different prefixes',
      ),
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
