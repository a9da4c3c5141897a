import { isFinished } from '../records/records.ts';
import type { Draft } from './draft.ts';
import { judge } from './review.ts';
import { redo, hasWorkLeft, startRun, stopRun } from './runs.ts';
import { newestOf, pick, isSameIn } from '../records/state.ts';

/**
 * Takes the newest revision as far as it can go in this transaction, and has a run do the rest. A run is
 * started only for a step, or to wait for a person.
 */
export function proceed(draft: Draft, outdated: readonly string[] = []): void {
  const newest = newestOf(draft);
  const { version, steps } = newest;
  redo(draft, newest, outdated);
  if (version.status === 'cancelled') return redo(draft, newest, ['approve']);

  const isRunOutdated = (): boolean =>
    version.review > version.run || steps.some(({ name }) => outdated.includes(name));
  if (hasWorkLeft(draft, newest)) {
    if (version.review > version.run) redo(draft, newest, ['approve']);
    if (isRunOutdated() || version.runState !== 'working') startRun(draft, newest);
    return;
  }

  const shown = pick(version, ['stages', 'stage']);
  judge(draft);
  if (version.status === 'awaiting_approval') {
    // A workflow learns its stages once, from the `approve` step.
    const isShown = isSameIn(['stages', 'stage'], shown, version);
    if (isRunOutdated() || version.runState === 'closed' || !isShown) startRun(draft, newest);
  } else if (version.status === 'approved' && !steps.every(isFinished)) {
    if (isRunOutdated() || version.runState !== 'working') startRun(draft, newest);
  } else if (isRunOutdated() || version.runState === 'waiting') stopRun(draft, newest);
}
