import { z } from 'zod';
import { oneOrMore } from '../../platform/config-values.ts';
import { withFocalPoint } from '../../processing/media/focal-point.ts';
import {
  DEFAULT_RENDITIONS,
  renditionProfileSchema,
  renditionNameSchema,
  type RenditionProfile,
} from '../../processing/media/rendition-profile.ts';
import {
  conditionSchema,
  matches,
  notAllowedHere,
  type Facts,
} from '../../processing/rules/condition.ts';

const choiceSchema = renditionProfileSchema.safeExtend({
  when: conditionSchema
    .extend({ term: notAllowedHere('renditions are made before terms are known') })
    .optional()
    .describe('The assets that this profile is for. It cannot use `term`'),
});

/** For each name, the profiles to choose from. */
export const renditionsConfigSchema = z
  .record(renditionNameSchema, oneOrMore(choiceSchema), {
    error: ({ code }) =>
      code === 'invalid_key'
        ? 'expected up to 32 lower-case letters, digits and dashes'
        : undefined,
  })
  .prefault({});

/** The first profile of each name whose condition holds. The default renditions are always made. */
export function renditionsFor(
  config: z.output<typeof renditionsConfigSchema>,
  facts: Facts,
): Record<string, RenditionProfile> {
  const chosen = { ...DEFAULT_RENDITIONS };
  for (const [name, choices] of Object.entries(config)) {
    const choice = choices.find(({ when }) => matches(when, facts));
    if (!choice) continue;
    const { when, ...profile } = choice;
    chosen[name] = withFocalPoint(profile, facts.metadata);
  }
  return chosen;
}
