import { z } from 'zod';
import { LONGEST_COMMENT } from '../../../workflows/contract.ts';
import { expectedVersionFields } from '../records/expected-version.ts';

export const decisionSchema = z.object({
  decision: z.enum(['approve', 'reject']),
  comment: z.string().max(LONGEST_COMMENT).nullish(),
  ...expectedVersionFields,
});
