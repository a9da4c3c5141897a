import { z } from 'zod';
import type { Metadata } from '../../platform/metadata.ts';
import {
  conditionSchema,
  matches,
  notAllowedHere,
  type Facts,
} from '../../processing/rules/condition.ts';
import { fillTemplate, templateSchema } from '../../processing/rules/template.ts';
import { folderFromLevels } from './names.ts';

const LAST_RESORT = '/other';

/** The text between slashes. A slash within braces belongs to a field's name. */
const LEVEL = /(?:\{[^{}]*\}|[^/\\])+/g;

export const folderTemplateSchema = templateSchema
  .trim()
  .min(1, 'expected a folder, such as /products/{brand}');

const filingRuleSchema = z.strictObject({
  when: conditionSchema
    .extend({
      folder: notAllowedHere('filing rules run before an asset has a folder'),
      term: notAllowedHere('filing rules run before terms are assigned'),
    })
    .optional()
    .describe(
      'The assets that the rule is for. It cannot use `folder` or `term`, which are not ' +
        'known yet',
    ),
  folder: folderTemplateSchema.describe('A template for the folder, such as `/products/{brand}`'),
  fallback: z
    .boolean()
    .optional()
    .describe(
      'A fallback rule does not move an asset that came with a folder, as a direct upload ' +
        'does. By default, a rule with no condition and no placeholder is a fallback',
    ),
});

export const filingRulesSchema = z
  .array(filingRuleSchema)
  .prefault([
    { folder: '/{brand}/{campaign}' },
    { when: { type: 'image/*' }, folder: '/images/uncategorized', fallback: true },
    { folder: LAST_RESORT },
  ]);

export type FilingRules = z.output<typeof filingRulesSchema>;

/** The folder of the first rule whose condition holds and whose template has all its values. */
export function chooseFolder(rules: FilingRules, facts: Facts, lastResort = LAST_RESORT): string {
  for (const rule of rules) {
    if (!matches(rule.when, facts)) continue;
    const folder = fillFolder(rule.folder, facts.metadata);
    if (folder !== undefined) return folder;
  }
  return lastResort;
}

/** The template is split before it is filled, so that a slash in a value cannot add a level. */
function fillFolder(template: string, metadata: Metadata): string | undefined {
  const levels = (template.match(LEVEL) ?? [])
    .filter((level) => level.trim() !== '')
    .map((level) => fillTemplate(level, metadata));
  return levels.every((level) => level !== undefined) ? folderFromLevels(levels) : undefined;
}

/**
 * By default, a rule with no condition and no placeholder is a fallback: it matches every asset.
 */
export function isFallback({ when, folder, fallback }: FilingRules[number]): boolean {
  return fallback ?? (!when && !folder.includes('{'));
}
