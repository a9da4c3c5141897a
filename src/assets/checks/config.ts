import { z } from 'zod';
import { namedSections, oneOrMore } from '../../platform/config-values.ts';
import { isInRange } from '../../platform/ranges.ts';
import { conditionSchema } from '../../processing/rules/condition.ts';

export const MEASURES = ['sharpness', 'whiteBackground', 'watermark', 'matchesTitle'] as const;
export type Measure = (typeof MEASURES)[number];

export const UNMEASURED = {
  sharpness: null,
  whiteBackground: null,
  watermark: null,
  matchesTitle: null,
};

/** These need the local tagging model. */
export const MODEL_MEASURES: Measure[] = ['watermark', 'matchesTitle'];

/** What an asset fails while automatic approval of its source is stopped. No check may have this name. */
export const STOPPED = 'stopped';

const EXPECTED_RANGE = 'expected a range between 0 and 1, such as ">=0.5"';
const range = z
  .string(EXPECTED_RANGE)
  .trim()
  .refine(
    (text) =>
      Array.from({ length: 1001 }, (_, at) => String(at / 1000)).some((it) => isInRange(text, it)),
    EXPECTED_RANGE,
  );

const checkSchema = z.strictObject({
  when: conditionSchema.optional().describe('The assets that are checked. By default all are'),
  require: conditionSchema
    .extend({
      quality: z
        .partialRecord(z.enum(MEASURES), oneOrMore(range))
        .optional()
        .describe("The range that each measure must be in, such as `sharpness: '>=0.5'`"),
    })
    .refine((it) => Object.keys(it).length > 0, 'expected a condition')
    .describe('What those assets must match'),
  otherwise: z
    .enum(['review', 'reject'])
    .default('review')
    .describe('What becomes of an asset that fails'),
});
export type Check = z.output<typeof checkSchema>;

export const checksSchema = namedSections(checkSchema).refine((checks) => !checks.has(STOPPED), {
  error: `expected another name than ${STOPPED}`,
  when: ({ issues }) => issues.length === 0,
});

export const spotChecksSchema = z
  .strictObject({
    share: z
      .number()
      .min(0)
      .max(1)
      .default(0.02)
      .describe('The chance that a file which a rule approves is also shown to a person'),
    maxErrorRate: z
      .number()
      .gt(0)
      .max(1)
      .default(0.05)
      .describe(
        "Rules stop approving a source's assets once its error rate is known to be above this",
      ),
  })
  .prefault({});
