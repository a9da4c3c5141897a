import { condition, setHandler } from '@temporalio/workflow';
import { calledBack, type RunStatus, type Waiting } from '../contract.ts';
import type { RunState } from './run-state.ts';

/** Runs a custom step's activity, and again after each callback or deadline, until the step has ended. */
export type UntilAnswered = (
  name: string,
  ask: (earlierAttempts: number) => Promise<RunStatus | Waiting>,
) => Promise<RunStatus>;

/** While a step's service is at work, the workflow waits for its callback and occupies no worker. */
export function listenForCallbacks(state: RunState): UntilAnswered {
  let wasCalledBack = false;
  setHandler(calledBack, () => void (wasCalledBack = true));

  return async (name, ask) => {
    for (let attempts = 0; ;) {
      wasCalledBack = false;
      const answer = await ask(attempts);
      if (typeof answer === 'string') return answer;
      attempts = answer.attempts;
      state.details.show(`Waiting for \`${name}\` to call back`);
      await condition(() => wasCalledBack || state.isOver, answer.waitMs);
    }
  };
}
