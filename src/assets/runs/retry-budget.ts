import ms from 'ms';
import { PermanentError, UnreachableError } from '../../platform/errors.ts';
import type { AssetStatus, Step } from '../../storage/catalog/tables.ts';
import type { StepOptions } from '../steps/step-options.ts';

const LONGEST_DELAY_MS = 60_000;

/** After this many attempts are lost with their worker, the file itself is the suspected cause. */
export const MAX_INTERRUPTIONS = 10;

export type RetryOptions = Pick<StepOptions, 'retries' | 'delay' | 'unreachableFor'>;

export type BudgetUsed = Pick<Step, 'failures' | 'outages' | 'unreachableSince'>;

/** A failed attempt, as the catalog has recorded it. */
export interface Failure {
  reason: string;
  /** How much of its budget is spent, in words. */
  budget: string;
  /** Missing when it is not to be tried again. */
  retryInMs?: number;
  /** What was thrown. Missing when the attempts were lost with their workers. */
  cause?: unknown;
  /**
   * Set when a step has failed permanently. An approved asset stays approved if reprocessing fails.
   */
  assetStatus?: AssetStatus;
}

export function backOff(delayMs: number, retry: number): number {
  return Math.min(delayMs * 2 ** (retry - 1), Math.max(delayMs, LONGEST_DELAY_MS));
}

export function describeAttempt(
  attempt: number,
  { retries }: Pick<StepOptions, 'retries'>,
): string {
  return `attempt ${attempt} of ${retries + 1}`;
}

/**
 * Charges a failure to one of two budgets: a count for the step's own failures, and a length of
 * time for outages. `retryInMs` is missing when the step is not to be tried again.
 */
export function countFailure(
  spent: BudgetUsed,
  error: unknown,
  options: RetryOptions,
  nowMs: number,
): { spent: BudgetUsed; budget: string; retryInMs?: number } {
  if (error instanceof UnreachableError) {
    const unreachableSince = spent.unreachableSince ?? new Date(nowMs).toISOString();
    const outages = spent.outages + 1;
    const leftMs = Date.parse(unreachableSince) + options.unreachableFor - nowMs;
    const waitMs = Math.max(backOff(options.delay, outages), error.retryAfterMs ?? 0);
    return {
      spent: { failures: spent.failures, outages, unreachableSince },
      budget: `unreachable for ${ms(Math.round(options.unreachableFor - leftMs))} of at most ${ms(options.unreachableFor)}`,
      retryInMs: leftMs > 0 ? Math.min(waitMs, options.unreachableFor) : undefined,
    };
  }
  const failures = spent.failures + 1;
  const mayRetry = !(error instanceof PermanentError) && failures <= options.retries;
  return {
    spent: { failures, outages: 0, unreachableSince: null },
    budget:
      error instanceof PermanentError
        ? 'trying again cannot help'
        : describeAttempt(failures, options),
    retryInMs: mayRetry ? backOff(options.delay, failures) : undefined,
  };
}
