import { z } from 'zod';
import { PermanentError } from '../../platform/errors.ts';
import {
  conditionSchema,
  matches,
  mightMatch,
  type Facts,
} from '../../processing/rules/condition.ts';
import type { Taxonomy } from '../../processing/taxonomy/taxonomy.ts';
import { senderName } from '../../storage/catalog/feed-of.ts';
import { groupSchema } from '../access/config.ts';
import type { VersionRecord } from '../records/records.ts';
import type { Config } from '../services.ts';
import { openStages, strictest, type Stage } from './stages.ts';

const count = z.int().min(1).max(20);

const stageSchema = z.strictObject({
  name: z
    .string()
    .regex(
      /^[\p{L}\p{N}][\p{L}\p{M}\p{N} _.-]{0,49}$/u,
      'expected up to 50 letters, digits, spaces and dashes',
    )
    .describe("The stage's name"),
  group: groupSchema.describe('The group whose members decide'),
  approvers: count.default(1).describe('How many of them must approve'),
});

const ruleSchema = z
  .strictObject({
    when: conditionSchema
      .optional()
      .describe('The assets that the rule is for. By default it is for all'),
    auto: z
      .literal(true)
      .optional()
      .describe('Approves with no review. A rule has one of `auto`, `approvers` and `stages`'),
    approvers: count.optional().describe('How many people must approve, up to 20'),
    stages: z
      .array(stageSchema)
      .min(1)
      .max(20)
      .refine(
        (stages) => new Set(stages.map(({ name }) => name)).size === stages.length,
        'expected each stage to have a name of its own',
      )
      .optional()
      .describe('The stages of the review, which are approved in order'),
  })
  .refine(
    ({ auto, approvers, stages }) => [auto, approvers, stages].filter(Boolean).length === 1,
    'expected either `auto: true`, a number of `approvers`, or `stages`',
  );

export const approvalRulesSchema = z.array(ruleSchema).default([]);
export type ApprovalRules = z.output<typeof approvalRulesSchema>;

export function stagesOf({ stages, approvers = 0 }: ApprovalRules[number]): Stage[] {
  return stages ?? openStages(approvers);
}

/**
 * The first matching rule, followed by the earlier ones that might match: those with a range that cannot
 * read the asset's value, and, while the asset lacks its tags, those about terms.
 */
export function rulesThatCount(
  rules: ApprovalRules,
  facts: Facts,
  lacksTags = false,
): ApprovalRules {
  const possible: ApprovalRules = [];
  for (const rule of rules) {
    if (matches(rule.when, facts)) return [rule, ...possible];
    if (mightMatch(lacksTags ? { ...rule.when, term: undefined } : rule.when, facts))
      possible.push(rule);
  }
  return possible;
}

/** The stages that those rules ask for: none if they are automatic, and one approval if no rule matches. */
export function stagesNeeded(rules: ApprovalRules, facts: Facts, lacksTags: boolean): Stage[] {
  return strictest(...rulesThatCount([...rules, { approvers: 1 }], facts, lacksTags).map(stagesOf));
}

/** Enough for any asset, whatever its remaining steps may find. */
export function stagesOfAnyRule(rules: ApprovalRules): Stage[] {
  return strictest(openStages(1), ...rules.map(stagesOf));
}

/** A rule about a term that the taxonomy lacks would silently never apply. */
export function requireKnownTerms(
  { approval, checks }: Pick<Config, 'approval' | 'checks'>,
  { terms }: Taxonomy,
): void {
  const facts = { name: '', type: null, metadata: {}, terms: terms.map(({ path }) => path) };
  const conditions = [
    ...approval.map(({ when }, index) => [`approval.${index}.when`, when] as const),
    ...[...checks].flatMap(([name, check]) =>
      (['when', 'require'] as const).map((key) => [`checks.${name}.${key}`, check[key]] as const),
    ),
  ];
  for (const [place, condition] of conditions) {
    const unknown = condition?.term?.find((term) => !matches({ term: [term] }, facts));
    if (unknown === undefined) continue;
    throw new PermanentError(
      `${place}.term: the taxonomy has no term "${unknown}", so this rule would never apply. Use the term's present name, or add it to the taxonomy.`,
    );
  }
}

/**
 * Combines the rules with a feed's approval setting. `auto` is added as the last rule, so rules
 * that require approvers still apply, and it covers only what the feed itself sent. `manual` turns
 * off every automatic rule.
 */
export function rulesFor(
  { approval: rules, feeds }: Config,
  { asset, version }: VersionRecord,
): ApprovalRules {
  const feedSays = feeds?.get(asset.space)?.approval;
  if (feedSays === 'auto' && version.receivedBy === senderName(asset.space))
    return [...rules, { auto: true }];
  return feedSays === 'manual' ? rules.filter(({ auto }) => !auto) : rules;
}

/** These decide whether an asset may be shown at all, so no list of fields leaves them out. */
const ALWAYS_REVIEWED = ['embargoUntil', 'expiresAt', 'licenseEndDate'];

/** Whether a feed has changed only fields that its `reviewFields` leave out. */
export function needsNoReview(
  { feeds }: Config,
  { space }: { space: string },
  sender: string,
  changes: { field: string }[],
): boolean {
  const listed = sender === senderName(space) ? feeds.get(space)?.reviewFields : undefined;
  const reviewed = listed && [...listed, ...ALWAYS_REVIEWED].map((field) => field.toLowerCase());
  return (
    reviewed !== undefined && changes.every(({ field }) => !reviewed.includes(field.toLowerCase()))
  );
}
