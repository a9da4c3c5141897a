import { load } from './build.ts';

const { applyDueReleaseDates } = load('../../dist/src/assets/life-cycle/due-dates.js');
const { startDuePublications } = load('../../dist/src/outlets/publishing/start-due.js');
const { ProcessPool } = load('../../dist/src/platform/isolation/process-pool.js');
const { ingestOptions } = load('../../dist/src/runtime/temporal/start-options.js');
const { STEP_NAMES } = load('../../dist/workflows/contract.js');
const { relayJournal } = load('../../dist/src/outlets/events/relay.js');

const closeProcesses = ProcessPool.prototype.close;
const callProcess = ProcessPool.prototype.call;

/** Calls a library's activities in the order in which its workflows and loops would. */
export class WorkflowsStandIn {
  /** The run of each workflow that has been started, by its id. */
  runs = new Map();
  /** The pool whose process plans every import. */
  #planner;
  #longWork = [];
  /** The workflows that wait for a retry or a callback, by their id. */
  #waiting = new Map();
  #retries;
  #library;

  constructor(library, retries) {
    this.#library = library;
    this.#retries = retries;
  }

  forgetLongWork() {
    this.#longWork = [];
  }

  async close() {
    if (this.#planner) await closeProcesses.call(this.#planner);
  }

  outbox() {
    return this.#library.services.catalog.db.selectFrom('outbox').selectAll().orderBy('seq');
  }

  /** Does all the work that is due, as the loops and the workflows would. */
  async settle() {
    const { catalog } = this.#library.services;
    let longWork = this.#longWork.splice(0);
    for (const [workflowId, { dueAt }] of [...this.#waiting])
      if (dueAt <= this.#library.now()) await this.#resume(workflowId);
    // A job may wait for a step that nothing here runs. It is then left for a later call.
    for (let idleRounds = 0, last; idleRounds < 3;) {
      const rows = await this.outbox().execute();
      for (const { seq, workflowId, message } of rows) {
        await catalog.db.deleteFrom('outbox').where('seq', '=', seq).execute();
        if (message.kind === 'import' || message.kind === 'job') longWork.push(message);
        else if (message.kind === 'calledBack') await this.#resume(workflowId);
        else await this.#run(workflowId, message, 1);
      }
      const turns = [];
      for (const message of longWork) turns.push(await this.#takeTurn(message));
      longWork = longWork.filter((_, index) => !turns[index].hasStopped);
      const more = [
        await applyDueReleaseDates(this.#library.services),
        await relayJournal(this.#library.services),
        await startDuePublications(this.#library.services),
      ];
      const isBusy = rows.length > 0 || more.some(Boolean);
      if (!isBusy && turns.length === 0) break;
      const cursors = await catalog.db
        .selectFrom('imports')
        .select('cursor')
        .where('state', '=', 'running')
        .execute();
      const progress = JSON.stringify([turns, cursors]);
      idleRounds = isBusy || progress !== last ? 0 : idleRounds + 1;
      last = progress;
    }
    this.#longWork.push(...longWork);
  }

  async #run(workflowId, message, attempt) {
    const waitMs = await this.#deliver(workflowId, message, attempt).catch((error) => {
      if (this.#retries && error.nextRetryDelay) return error.nextRetryDelay;
      // The step has recorded a final failure, and its workflow would end.
      if (!error.nonRetryable) throw error;
    });
    if (waitMs)
      this.#waiting.set(workflowId, { message, attempt, dueAt: this.#library.now() + waitMs });
  }

  async #resume(workflowId) {
    const waiting = this.#waiting.get(workflowId);
    this.#waiting.delete(workflowId);
    if (waiting) await this.#run(workflowId, waiting.message, waiting.attempt + 1);
  }

  /** If a step waits for a callback, this gives the longest that it may wait. */
  async #deliver(workflowId, { kind, run, signal }, attempt) {
    const call = (...input) => this.#library.attempt(attempt, ...input);
    if (kind === 'publish') while ((await call('publish', run)) === 'more');
    if (kind === 'decide' && this.runs.has(workflowId))
      await call('recordDecision', this.runs.get(workflowId), signal);
    if (kind !== 'start') return;
    this.runs.set(workflowId, run);
    const input = (await ingestOptions(this.#library.services, run))?.args[0];
    const { steps = {}, optionalSteps = {}, customSteps = [] } = input ?? {};
    for (const name of STEP_NAMES) {
      const added = steps[name] && (await call(name, run))?.added;
      if (added) steps[added] ??= optionalSteps[added];
      for (const custom of customSteps.filter(({ after }) => after === name)) {
        const { waitMs } = await call('customStep', run, custom.name, 0);
        if (waitMs) return waitMs;
      }
    }
  }

  async #takeTurn({ kind, run }) {
    if (kind === 'job') return this.#library.activity('advanceJob', run);
    await this.#plan(run);
    return this.#library.activity('advanceImport', run);
  }

  /** Starting the planner's process takes far longer than a small plan, so one is kept for all. */
  async #plan(run) {
    const kept = (pool) => (this.#planner ??= pool);
    Object.assign(ProcessPool.prototype, {
      call(...input) {
        return callProcess.apply(kept(this), input);
      },
      async close() {},
    });
    await this.#library
      .activity('planImport', run)
      .finally(() =>
        Object.assign(ProcessPool.prototype, { call: callProcess, close: closeProcesses }),
      );
  }
}
