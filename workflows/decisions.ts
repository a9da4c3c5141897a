import {
  allHandlersFinished,
  CancellationScope,
  condition,
  log,
  setCurrentDetails,
  setHandler,
} from '@temporalio/workflow';
import { decide, LONGEST_APPROVER, LONGEST_COMMENT, type DecideSignal } from './contract.ts';
import { activities, type Pipeline } from './pipeline.ts';

const HOW_TO_DECIDE = [
  'Waiting for approval. Send the signal `decide`, with `approve` or `reject`:',
  '`{"decision": "approve", "approver": "your name", "comment": "optional"}`',
].join('\n\n');

export interface Approvers {
  /** Waits for as long as it takes, holding no worker. */
  verdict(): Promise<void>;
  /** Waits until every signal received is in the catalog, where it outlives this run. */
  allRecorded(): Promise<void>;
}

/** Records each `decide` signal as it comes, early ones too. The catalog says what it amounts to. */
export function listenForDecisions(pipeline: Pipeline): Approvers {
  const { recordDecision } = activities('Record a decision');
  let queue: Promise<void> = Promise.resolve();

  setHandler(decide, async (payload) => {
    const signal = readSignal(payload);
    if (!signal) return log.warn(`Ignored a malformed signal. ${HOW_TO_DECIDE}`);
    // One at a time, so that the first to arrive is the first to settle.
    queue = queue.then(() =>
      CancellationScope.nonCancellable(async () => {
        pipeline.advance(await recordDecision(pipeline.run, signal));
      }),
    );
    await queue;
  });

  return {
    async verdict(): Promise<void> {
      if (!pipeline.isOver) setCurrentDetails(HOW_TO_DECIDE);
      await condition(() => pipeline.isOver);
    },
    allRecorded: () => CancellationScope.nonCancellable(() => condition(allHandlersFinished)),
  };
}

function readSignal(payload: unknown): DecideSignal | undefined {
  const fields = Object(payload) as Record<string, unknown>;
  const decision = text(fields.decision, 10)?.toLowerCase();
  const approver = text(fields.approver, LONGEST_APPROVER);
  if ((decision !== 'approve' && decision !== 'reject') || !approver) return undefined;
  return {
    decision,
    approver,
    comment: text(fields.comment, LONGEST_COMMENT),
    decisionId: text(fields.decisionId, 36),
  };
}

function text(value: unknown, longest: number): string | undefined {
  if (typeof value !== 'string') return undefined;
  return value.trim().slice(0, longest) || undefined;
}
