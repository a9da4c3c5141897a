import type { Run, RunStatus, Waiting } from '../../../workflows/contract.ts';
import { messageOf, SupersededError } from '../../platform/errors.ts';
import { claimBlob } from '../../storage/blobs/blobs.ts';
import { now, type Tx } from '../../storage/catalog/catalog.ts';
import type { Step } from '../../storage/catalog/tables.ts';
import { applyHoldsOnBytes } from '../holds/holds.ts';
import { begunIfPending, type StepResult } from '../life-cycle/events/steps.ts';
import { recordAt } from '../records/state.ts';
import { stepOf, isFinished, ofVersion, type VersionRecord } from '../records/records.ts';
import { endOf } from '../records/run.ts';
import type { Services } from '../services.ts';
import { causeOf } from '../steps/failure-cause.ts';
import {
  MAX_INTERRUPTIONS,
  countFailure,
  type Failure,
  type RetryOptions,
} from './retry-budget.ts';
import { inOpenRun, type OpenRun } from './runs.ts';

/** Stores what a step keeps beside the asset, such as renditions, and gives the step's result. */
export type Apply = (tx: Tx, record: VersionRecord) => Promise<StepResult>;

/** What a step's work is given. */
export interface StepContext {
  /** The version as it was when the attempt began. */
  record: VersionRecord;
  signal: AbortSignal;
  attempt: Attempt;
  /**
   * Stores the result, unless this attempt has been superseded. A step ends by returning this call.
   */
  commit: (result: StepResult | Apply) => Promise<RunStatus>;
}

type Work<Result> = (tx: Tx, open: OpenRun, step: Step) => Promise<Result>;

const LONGEST_REASON = 1000;

/**
 * One attempt at one step, as the catalog sees it. An attempt that timed out may still be running
 * beside its retry, so each write first checks that its run is open and no newer attempt has begun.
 */
export class Attempt {
  readonly #services: Services;
  readonly #run: Run;
  readonly #name: string;
  readonly #number: number;

  constructor(services: Services, run: Run, name: string, number: number) {
    this.#services = services;
    this.#run = run;
    this.#name = name;
    this.#number = number;
  }

  /** Returns the version to work on, or a status if there is nothing to do, or a failure. */
  begin(): Promise<VersionRecord | RunStatus | Failure> {
    const begin = this.#ifCurrent<VersionRecord | Failure>(async (tx, open, step) => {
      // Still `running` means that the attempt before this one never reported back.
      const wasLost = step.state === 'running' && !step.isWaiting;
      const interruptions = step.interruptions + (wasLost ? 1 : 0);
      if (interruptions >= MAX_INTERRUPTIONS) {
        const reason = `Its worker died or ran out of time on ${interruptions} attempts.`;
        return this.#failForGood(open, { reason, budget: 'no attempts are left' });
      }
      await updateStep(tx, step, {
        state: 'running',
        attempts: step.attempts + (step.isWaiting ? 0 : 1),
        isWaiting: 0,
        latestAttempt: this.#number,
        interruptions,
        startedAt: step.startedAt ?? now(),
      });
      return open.record;
    });
    // A power cut ends the attempt too, so it may as well take this record of it.
    return this.#services.catalog.writeUnsynced(begin);
  }

  /** Stores the step's result and its state together. */
  commit(outcome: StepResult | Apply): Promise<RunStatus> {
    const { arrival } = this.#run;
    return this.write(async (tx, { record, report }) => {
      const result = typeof outcome === 'function' ? await outcome(tx, record) : outcome;
      const { fetched } = result;
      if (fetched) await claimBlob(tx, fetched.file);
      if (fetched?.sidecar) await claimBlob(tx, fetched.sidecar);
      const after = recordAt(
        await report({ type: 'finishStep', arrival, step: this.#name, result }),
        arrival,
      );
      if (!after) return 'unchanged';
      if (fetched) await applyHoldsOnBytes(tx, this.#services, after.asset, fetched.file.sha256);
      return endOf(this.#run, after) ?? 'processing';
    });
  }

  /** Leaves the step running, with no worker, until its service calls back. */
  wait(waitMs: number): Promise<Waiting | RunStatus> {
    return this.write(async (tx, _, step) => {
      await updateStep(tx, step, { isWaiting: 1, error: null });
      return { waitMs, attempts: this.#number };
    });
  }

  fail(error: unknown, options: RetryOptions): Promise<Failure | RunStatus> {
    const reason = messageOf(error).slice(0, LONGEST_REASON);
    return this.write(async (tx, open, step) => {
      const { spent, ...charged } = countFailure(step, error, options, Date.now());
      await updateStep(tx, step, {
        ...spent,
        ...begunIfPending(step, now()),
        state: 'pending',
        error: reason,
        cause: causeOf(reason),
      });
      const failure = { reason, cause: error, ...charged };
      return failure.retryInMs ? failure : this.#failForGood(open, failure);
    });
  }

  /** Resets the step to pending without using its retry budgets, as when its worker shuts down. */
  async release(): Promise<void> {
    await this.write((tx, _, step) => updateStep(tx, step, { state: 'pending' }));
  }

  async #failForGood({ report }: OpenRun, failure: Failure): Promise<Failure> {
    const { reason } = failure;
    const { asset } = await report({
      type: 'failStep',
      arrival: this.#run.arrival,
      step: this.#name,
      reason,
    });
    return { ...failure, reason: `${this.#name} failed: ${reason}`, assetStatus: asset.status };
  }

  /** Does `work` in a transaction, if this is still the step's current attempt. */
  write<Result>(work: Work<Result>): Promise<Result | RunStatus> {
    return this.#services.catalog.write(this.#ifCurrent(work));
  }

  #ifCurrent<Result>(work: Work<Result>): (tx: Tx) => Promise<Result | RunStatus> {
    return (tx) =>
      inOpenRun(tx, this.#services, this.#run, async (open): Promise<Result | RunStatus> => {
        const step = stepOf(open.record, this.#name);
        if (!step || isFinished(step)) return 'processing';
        if (step.latestAttempt > this.#number) throw new SupersededError();
        return work(tx, open, step);
      });
  }
}

/** Keeps count of a step's attempts. That is no change of the asset's state. */
async function updateStep({ db }: Tx, step: Step, changes: Partial<Step>): Promise<void> {
  await db
    .updateTable('steps')
    .set(changes)
    .where(ofVersion(step))
    .where('name', '=', step.name)
    .execute();
  Object.assign(step, changes);
}
