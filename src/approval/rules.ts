import { z } from 'zod';
import { conditionSchema, matches, type Facts } from '../rules/condition.ts';

const ruleSchema = z
  .strictObject({
    when: conditionSchema.optional(),
    auto: z.literal(true).optional(),
    approvers: z.int().min(1).max(20).optional(),
  })
  .refine(
    (rule) => (rule.auto === undefined) !== (rule.approvers === undefined),
    'expected either `auto: true` or a number of `approvers`',
  );

export const approvalRulesSchema = z.array(ruleSchema).default([]);
export type ApprovalRules = z.output<typeof approvalRulesSchema>;

/** How many distinct approvers the first matching rule asks for: none if it is automatic. */
export function approvalsNeeded(rules: ApprovalRules, facts: Facts): number {
  const rule = rules.find(({ when }) => matches(when, facts));
  return rule?.auto ? 0 : (rule?.approvers ?? 1);
}

/** Enough for any asset, whatever its remaining steps may find. */
export function mostApprovalsNeeded(rules: ApprovalRules): number {
  return Math.max(1, ...rules.map(({ approvers = 1 }) => approvers));
}
