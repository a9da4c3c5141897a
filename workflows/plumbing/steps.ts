import type { Activities } from '../../activities/index.ts';
import type { Added, IngestInput, Skipped, Standing, StepInput, StepName } from '../contract.ts';
import { activities } from './activities.ts';
import { listenForCallbacks } from './callbacks.ts';
import type { RunState } from './run-state.ts';

/** Runs a built-in step if the run needs it, and then the custom steps that follow it. */
export type RunStep = (name: StepName, label: string) => Promise<void>;

export function stepRunner(input: IngestInput, state: RunState): RunStep {
  const { run, steps, optionalSteps = {}, customSteps = [], heartbeatMs } = input;
  const untilAnswered = listenForCallbacks(state);
  const skipped = new Set<StepName>();

  function begin(name: string, label: string, options: StepInput): Activities {
    state.step = name;
    state.details.show(label);
    const { taskQueue, timeoutMs, priorityKey, attempts } = options;
    return activities(attempts ? `${label} (up to ${attempts} attempts)` : label, {
      taskQueue,
      startToCloseTimeout: timeoutMs,
      heartbeatTimeout: heartbeatMs,
      priority: { priorityKey },
    });
  }

  function finish(name: string, answer: Standing | Skipped | Added): void {
    if (typeof answer === 'string' || 'status' in answer) state.advance(answer);
    else if ('skipped' in answer) skipped.add(answer.skipped);
    else steps[answer.added] ??= optionalSteps[answer.added];
    if (state.status === 'processing') state.finished.push(name);
  }

  return async (step, label) => {
    const options = steps[step];
    if (skipped.has(step)) state.finished.push(step);
    else if (options && !state.isOver) finish(step, await begin(step, label, options)[step](run));

    for (const { name, after, ...custom } of customSteps) {
      if (after !== step || state.isOver) continue;
      const answer = await untilAnswered(name, (attempts) =>
        begin(name, name, custom).customStep(run, name, attempts),
      );
      finish(name, answer);
    }
  };
}
