import { z } from 'zod';
import { fieldValue, type Json, type Metadata } from '../../platform/metadata.ts';
import { conditionSchema, matches, notAllowedHere, type Facts } from './condition.ts';
import { fillTemplate, templateSchema } from './template.ts';

const scalar = z.union([templateSchema, z.number(), z.boolean()]);
const value = z.union(
  [scalar, z.array(scalar)],
  'expected text, a number, true, false or a list of those; put quotes around a {field} template',
);

const businessRuleSchema = z.strictObject({
  when: conditionSchema
    .extend({ term: notAllowedHere('business rules run before terms are assigned') })
    .optional()
    .describe('The assets that the rule is for. It cannot use `term`'),
  set: z
    .record(z.string().min(1), value)
    .describe(
      'The fields to set, each to text, a number, a boolean or a list of those. Text is a ' +
        'template, such as `© {brand}`',
    ),
});

export const businessRulesSchema = z.array(businessRuleSchema).prefault([
  { when: { word: ['hero', 'heroes', 'heros'] }, set: { category: 'hero-image' } },
  {
    when: { word: ['thumb', 'thumbs', 'thumbnail', 'thumbnails'] },
    set: { category: 'thumbnail' },
  },
  { when: { word: ['banner', 'banners'] }, set: { category: 'banner' } },
]);

export type BusinessRules = z.output<typeof businessRulesSchema>;

/** Returns only the fields that the rules set. The first rule to set a field wins. */
export function applyBusinessRules(rules: BusinessRules, facts: Facts): Metadata {
  const derived: Metadata = {};
  for (const rule of rules) {
    if (!matches(rule.when, facts)) continue;
    for (const [field, template] of Object.entries(rule.set)) {
      if (fieldValue(derived, field) !== undefined) continue;
      const filled = fill(template, facts.metadata);
      if (filled !== undefined) derived[field] = filled;
    }
  }
  return derived;
}

function fill(template: z.output<typeof value>, metadata: Metadata): Json | undefined {
  if (typeof template === 'string') return fillTemplate(template, metadata);
  if (!Array.isArray(template)) return template;
  const items = template.map((item) => fill(item, metadata));
  return items.every((item) => item !== undefined) ? items : undefined;
}
