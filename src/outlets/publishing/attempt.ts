import { randomUUID } from 'node:crypto';
import type { PublishRun } from '../../../workflows/contract.ts';
import type { Released } from '../../assets/release/released.ts';
import { causeOf } from '../../assets/steps/failure-cause.ts';
import { backOff, describeAttempt, type Failure } from '../../assets/runs/retry-budget.ts';
import type { StepOptions } from '../../assets/steps/step-options.ts';
import {
  messageOf,
  PermanentError,
  SupersededError,
  UnreachableError,
} from '../../platform/errors.ts';
import { now, type Catalog, type Tx } from '../../storage/catalog/catalog.ts';
import { writeEntry } from '../../storage/catalog/journal.ts';
import type { Publication } from '../../storage/catalog/tables.ts';
import {
  findPublication,
  journalPublication,
  lockPublication,
  updatePublication,
} from './publications.ts';
import { noteStillPublic, hasQueuedRemovals } from './still-public.ts';

/**
 * How many times the target is rechecked after an attempt never reported back. Each wait is four
 * times as long as the last.
 */
const RECHECKS = 6;

/**
 * With the default delay, an outage that lasts this many attempts has lasted about three minutes.
 */
const ALERT_AT_FAILURE = 8;

/** After this many failures, a removal lets others that are queued have its place. */
const FAILURES_IN_A_TURN = 3;

/** One attempt at one publication. As with steps, only the newest attempt may record anything. */
export class PublishAttempt {
  readonly #catalog: Catalog;
  readonly #run: PublishRun;
  readonly #claim = randomUUID();

  constructor(catalog: Catalog, run: PublishRun) {
    this.#catalog = catalog;
    this.#run = run;
  }

  /** Returns the publication, or undefined if this run has nothing left to do. */
  begin(): Promise<Publication | undefined> {
    return this.#catalog.write(async (tx) => {
      const row = await lockPublication(tx, this.#run);
      if (row?.run !== this.#run.number) return undefined;
      // A run that has failed comes here again if someone resets its workflow, and then resumes.
      if (row.state === 'failed')
        await updatePublication(tx, row, { state: 'started', failures: 0 });
      if (row.state !== 'started') return undefined;
      // An earlier attempt that never reported back may still resume and write, so plan rechecks.
      const rechecks = row.claim ? RECHECKS : row.rechecks;
      await updatePublication(tx, row, {
        claim: this.#claim,
        attempts: row.attempts + 1,
        isStale: 0,
        rechecks,
        error: row.claim ? 'An attempt ran out of time, or its worker died.' : row.error,
      });
      return row;
    });
  }

  async requireCurrent(): Promise<void> {
    const row = await findPublication(this.#catalog.db, this.#run);
    if (!this.#holds(row)) throw new SupersededError();
  }

  /** Ends this attempt without finishing the publication, when the target has more work to do. */
  pause(): Promise<void> {
    return this.#write((tx, row) =>
      updatePublication(tx, row, { claim: null, error: null, failures: 0 }),
    );
  }

  /** Puts the publication back in the queue, with the target untouched. */
  postpone(): Promise<void> {
    return this.#write((tx, row) =>
      updatePublication(tx, row, { state: 'queued', claim: null, removingSince: null }),
    );
  }

  /** Queues the publication again if the asset changed while this attempt was at work. */
  finish(wanted: Released | undefined, hasChanged: boolean, firstRecheckMs: number): Promise<void> {
    return this.#write(async (tx, row) => {
      const { path: before, isStale, rechecks } = row;
      // Compare with the recorded state too, because an earlier attempt may have made the change.
      const published = wanted ? `${wanted.path} ${wanted.version}` : null;
      if (wanted && (hasChanged || published !== row.published)) {
        await journalPublication(tx, 'asset.published', row, {
          path: wanted.path,
          version: wanted.version,
        });
      } else if (!wanted) await journalRemoval(tx, row, hasChanged);
      await updatePublication(tx, row, {
        state: isStale ? 'queued' : 'done',
        claim: null,
        error: null,
        published,
        removingSince: wanted ? row.removingSince : null,
        // A takedown that arrived meanwhile has left the path to search.
        path: wanted?.path ?? (isStale ? before : null),
        rechecks: Math.max(0, rechecks - 1),
        recheckAt: rechecks > 0 ? now(firstRecheckMs * 4 ** (RECHECKS - rechecks)) : null,
      });
    });
  }

  /** Records that the target has nothing of the asset, without finishing the publication. */
  noteRemoved(hasChanged: boolean): Promise<void> {
    return this.#write(async (tx, row) => {
      await journalRemoval(tx, row, hasChanged);
      await updatePublication(tx, row, {
        published: null,
        removingSince: null,
        path: row.isStale ? row.path : null,
      });
    });
  }

  /**
   * Records a failure. An outage is retried without limit, since a target must not stay out of
   * date. So is a removal, whatever made it fail.
   */
  fail(
    error: unknown,
    { retries, delay }: Pick<StepOptions, 'retries' | 'delay'>,
    isUnwanted: boolean,
  ): Promise<Failure> {
    const reason = messageOf(error).slice(0, 1000);
    return this.#write(async (tx, row) => {
      const isOutage = error instanceof UnreachableError;
      const failures = row.failures + 1;
      // A check for a late write that fails may have left the file on the target.
      const removingSince = row.removingSince ?? (isUnwanted && !isOutage ? now() : null);
      await updatePublication(tx, row, { claim: null, error: reason, failures, removingSince });
      const isRemoval = row.removingSince !== null;
      if (isRemoval) await noteStillPublic(tx, row, reason);
      else if (isOutage && failures === ALERT_AT_FAILURE) {
        await writeEntry(tx, 'stalled', row.target, { target: row.target, reasons: reason });
      }
      if (
        isRemoval &&
        failures >= FAILURES_IN_A_TURN &&
        (await hasQueuedRemovals(tx.db, row.target))
      ) {
        await updatePublication(tx, row, { state: 'queued' });
        return { reason, budget: 'it is queued again, behind other removals', cause: error };
      }
      const isPermanent = error instanceof PermanentError;
      const isEndless = isOutage || isRemoval;
      const limited = isPermanent
        ? 'trying again cannot help'
        : describeAttempt(failures, { retries });
      const budget = isEndless ? 'it is tried until it succeeds' : limited;
      if (isEndless || row.isStale || (!isPermanent && failures <= retries)) {
        return {
          reason,
          budget,
          cause: error,
          retryInMs: Math.max(backOff(delay, failures), (isOutage && error.retryAfterMs) || 0),
        };
      }
      await updatePublication(tx, row, { state: 'failed', cause: causeOf(reason) });
      await journalPublication(tx, 'asset.failed', row, { step: 'publish', error: reason });
      return { reason, budget, cause: error };
    });
  }

  #write<Result>(work: (tx: Tx, row: Publication) => Promise<Result>): Promise<Result> {
    return this.#catalog.write(async (tx) => {
      const row = await lockPublication(tx, this.#run);
      if (!this.#holds(row)) throw new SupersededError();
      return work(tx, row);
    });
  }

  #holds(row: Publication | undefined): row is Publication {
    return row?.claim === this.#claim && row.state === 'started' && row.run === this.#run.number;
  }
}

async function journalRemoval(tx: Tx, row: Publication, hasChanged: boolean): Promise<void> {
  const { path, published } = row;
  if (path === null || (!hasChanged && published === null)) return;
  const version = published === null ? null : Number(published.split(' ').at(-1));
  await journalPublication(tx, 'asset.unpublished', row, { path, version });
}
