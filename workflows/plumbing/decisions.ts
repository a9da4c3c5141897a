import {
  allHandlersFinished,
  CancellationScope,
  condition,
  patched,
  setHandler,
} from '@temporalio/workflow';
import { activities } from './activities.ts';
import { decide, LONGEST_APPROVER, LONGEST_COMMENT, type DecideSignal } from '../contract.ts';
import type { RunState } from './run-state.ts';

const HOW_TO_DECIDE = [
  'Send the signal `decide`, with `approve` or `reject`:',
  '`{"decision": "approve", "approver": "your name", "comment": "optional"}`',
  'If it needs several approvers, or a group, add the `"proof"` that the hub or `millrace proof` gives you.',
].join('\n\n');

export interface Approvers {
  /** Waits until a stage has its approvals or the review has ended. This occupies no worker. */
  stage(stage: RunState['stages'][number]): Promise<void>;
  /** Waits until every signal received is in the catalog, where it outlives this run. */
  allRecorded(): Promise<void>;
}

/**
 * Records each `decide` signal as it arrives, even before the approve step. The catalog determines
 * whether the signal settles the review.
 */
export function listenForDecisions(state: RunState): Approvers {
  const { recordDecision } = activities('Record a decision');
  const { recordIgnoredSignal } = activities('Record an ignored signal');
  let stagesBegun = 0;
  let queue: Promise<void> = Promise.resolve();

  setHandler(decide, async (payload) => {
    const signal = readSignal(payload);
    if (typeof signal === 'string') {
      state.details.note(`A \`decide\` signal was ignored, because ${signal}.`);
      if (!patched('record-ignored-signals')) return;
    }
    // Signals are recorded one at a time, so that they take effect in the order they arrived.
    queue = queue.then(() =>
      CancellationScope.nonCancellable(async () => {
        if (typeof signal === 'string') await recordIgnoredSignal(state.run, signal);
        else state.advance(await recordDecision(state.run, signal));
      }),
    );
    await queue;
  });

  return {
    async stage({ name, group }): Promise<void> {
      const index = stagesBegun++;
      if (state.isOver) return;
      const where = `, at stage ${index + 1} of ${state.stages.length}: ${name}`;
      state.details.show(`Waiting for approval${group === null ? '' : where}.

${HOW_TO_DECIDE}`);
      await condition(() => state.isOver || state.stageIndex > index);
    },
    allRecorded: () => CancellationScope.nonCancellable(() => condition(allHandlersFinished)),
  };
}

/** Returns the parsed signal, or a message that says what is wrong with it. */
function readSignal(payload: unknown): DecideSignal | string {
  const fields = Object(payload) as Record<string, unknown>;
  const decision = text(fields.decision, 10)?.toLowerCase();
  const approver = text(fields.approver, LONGEST_APPROVER);
  if (decision !== 'approve' && decision !== 'reject')
    return 'it is not a JSON object whose "decision" is "approve" or "reject"';
  if (!approver) return 'it names no "approver"';
  return {
    decision,
    approver,
    comment: text(fields.comment, LONGEST_COMMENT),
    proof: text(fields.proof, 100),
    decisionId: text(fields.decisionId, 36),
  };
}

function text(value: unknown, longest: number): string | undefined {
  if (typeof value !== 'string') return undefined;
  return value.trim().slice(0, longest) || undefined;
}
