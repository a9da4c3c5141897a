import { setTimeout as sleep } from 'node:timers/promises';
import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import type { Caller } from '../../assets/access/caller.ts';
import { finishFolderMove, forgetMerge } from '../../assets/filing/folders.ts';
import { Refusal, UnreachableError } from '../../platform/errors.ts';
import { assetsLeftByUndo, beginUndo } from '../../sources/feeds/undo.ts';
import { now, type Catalog, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import { enqueue } from '../../storage/catalog/outbox.ts';
import { JOB_STATES, type JobRow } from '../../storage/catalog/tables.ts';
import { pick } from '../../assets/records/state.ts';
import { updateRuleSet } from '../rules/rule-sets.ts';
import { actionSchema } from './actions.ts';
import { folderMoveOf, requireNoCrossing, underBothNames } from './crossing.ts';
import { countAssetsOf, nextAssetsOf } from './job-assets.ts';
import { requesterOf, type JobRequest } from './job-request.ts';
import { subjectOf } from './job-subject.ts';

/** Shorter than the server's timeout for idle connections. */
const LONGEST_WAIT_MS = 100_000;

export const jobSchema = z.object({
  id: z.string().nullable().describe('Null for a dry run'),
  state: z.enum(JOB_STATES),
  action: z.enum([...actionSchema.shape.action.options, 'undo', 'apply', 'restage']),
  subject: z.string().describe('What it acts on, in words'),
  requestedBy: z.string().nullable().describe('Null for a dry run'),
  createdAt: z.string().nullable(),
  finishedAt: z.string().nullable(),
  error: z.string().nullable(),
  workflowId: z.string().nullable(),
  total: z.int().describe('The assets that matched when the job was asked for'),
  changed: z.int(),
  unfinished: z.int().describe('Of those, how many are still being processed or published'),
  failed: z.int().describe('Of those, how many have failed in a step or on a target'),
  secondsLeft: z.int().nullable().describe('At the rate so far. Null if that is not known'),
  passedOver: z.int().describe('Assets that the action did not apply to'),
  passedOverAssets: z
    .array(z.object({ id: z.string(), path: z.string().nullable(), reason: z.string() }))
    .describe('The first hundred of those'),
  examples: z.array(z.string()).optional().describe('For a dry run: some of their paths'),
});
export type Job = z.output<typeof jobSchema>;

/** Counts what the job would find, and changes nothing. */
export async function previewJob(
  catalog: Catalog,
  asked: JobRequest,
  caller?: Caller,
): Promise<Job> {
  const request = await underBothNames(catalog.db, asked);
  const { total, lastSeq } = await countAssetsOf(catalog, request, caller);
  const some = await nextAssetsOf(catalog, { request, cursor: 0, lastSeq }, caller, 10);
  const left =
    request.action === 'undo' ? await assetsLeftByUndo(catalog.db, request.importId) : undefined;
  return {
    id: null,
    workflowId: null,
    state: 'done',
    action: request.action,
    subject: subjectOf(request),
    requestedBy: null,
    createdAt: null,
    finishedAt: null,
    error: null,
    total,
    changed: left ? total - left.count : 0,
    unfinished: 0,
    failed: 0,
    secondsLeft: null,
    passedOver: left?.count ?? 0,
    passedOverAssets: left?.first ?? [],
    examples: some
      .filter(({ id }) => !left?.first.some((each) => each.id === id))
      .map(({ id, path }) => path ?? id),
  };
}

/**
 * Records an action on many assets, which a workflow then carries out. With `isSingle`, if the
 * requester already has a running job, that job is returned instead.
 */
export async function createJob(
  catalog: Catalog,
  asked: JobRequest,
  requestedBy: string,
  { isSingle = false } = {},
): Promise<Job> {
  const request = await underBothNames(catalog.db, asked);
  const running = (db: Db): Promise<JobRow | undefined> =>
    db
      .selectFrom('jobs')
      .selectAll()
      .where('finishedAt', 'is', null)
      .where('requestedBy', '=', requestedBy)
      .executeTakeFirst();
  const early = isSingle ? await running(catalog.db) : undefined;
  if (early) return describeJob(early);

  // Count outside the transaction: counting a million assets would block other writers too long.
  const caller = await requesterOf(catalog.db, { request, requestedBy });
  const scope = await countAssetsOf(catalog, request, caller);
  return catalog.write(async (tx) => {
    await requireNoCrossing(tx, request);
    await tx.engine.lock(tx.db, `jobs of ${requestedBy}`);
    const other = isSingle ? await running(tx.db) : undefined;
    return other ? describeJob(other) : addJob(tx, request, requestedBy, scope);
  });
}

/** The same inside a transaction. By default it counts the job's assets there. */
export async function addJob(
  tx: Tx,
  request: JobRequest,
  requestedBy: string,
  scope?: Pick<JobRow, 'total' | 'lastSeq'>,
): Promise<Job> {
  const row = await tx.db
    .insertInto('jobs')
    .values({
      id: uuid(),
      requestedBy,
      request,
      createdAt: now(),
      resumedAt: now(),
      resumedFrom: 0,
      ...(scope ?? (await countAssetsOf(tx, request))),
      state: 'running',
      run: 0,
      failures: 0,
      cursor: 0,
      changed: 0,
      passedOver: 0,
      passedOverAssets: [],
    })
    .returningAll()
    .executeTakeFirstOrThrow();
  if (request.action === 'undo') await beginUndo(tx, request.importId, row.id);
  await startJobRun(tx, row);
  return describeJob(row);
}

export function jobWorkflowId(row: JobRow): string {
  return `job-${row.request.action}_${row.id}_run${row.run}`;
}

/** Starts a new run of the job, which supersedes the previous one. */
export async function startJobRun(tx: Tx, row: JobRow): Promise<void> {
  await updateJob(tx, row, { run: row.run + 1 });
  const summary = `${row.request.action}, for ${row.total} assets`;
  await enqueue(tx, jobWorkflowId(row), {
    kind: 'job',
    run: { jobId: row.id, number: row.run },
    summary,
  });
}

export function findJob(db: Db, id: string): Promise<JobRow> {
  return db
    .selectFrom('jobs')
    .selectAll()
    .where('id', '=', id)
    .executeTakeFirstOrThrow(() => new Refusal('not-found', `There is no job ${id}.`));
}

/** Only an admin sees other people's jobs. */
export async function requireOwnJob(db: Db, { role, name }: Caller, id: string): Promise<JobRow> {
  const row = await findJob(db, id);
  if (role === 'admin' || row.requestedBy === name) return row;
  throw new Refusal('not-found', `There is no job ${id}.`);
}

/** The latest jobs, and any earlier one that is still running. */
export async function latestJobs(db: Db, { role, name }: Caller, limit: number): Promise<Job[]> {
  const ids = db
    .selectFrom('jobs')
    .select('id')
    .$if(role !== 'admin', (own) => own.where('requestedBy', '=', name));
  const latest = db.selectFrom(ids.orderBy('id', 'desc').limit(limit).as('latest')).select('id');
  const rows = await db
    .selectFrom('jobs')
    .selectAll()
    .where('id', 'in', latest.union(ids.where('finishedAt', 'is', null)))
    .orderBy('id', 'desc')
    .execute();
  return rows.map(describeJob);
}

/** Locks and loads a job. Call this before any change to it. */
export async function lockJob(tx: Tx, id: string): Promise<JobRow> {
  await tx.engine.lock(tx.db, `job ${id}`);
  return findJob(tx.db, id);
}

export async function updateJob({ db }: Tx, row: JobRow, changes: Partial<JobRow>): Promise<void> {
  await db.updateTable('jobs').set(changes).where('id', '=', row.id).execute();
  Object.assign(row, changes);
}

export async function finishJob(
  tx: Tx,
  row: JobRow,
  state: 'done' | 'failed' | 'cancelled',
  error: string | null = null,
): Promise<void> {
  const move = folderMoveOf(row.request);
  if (move && state === 'done') await finishFolderMove(tx, move);
  else if (move && row.changed === 0 && !('isResumed' in row.request)) await forgetMerge(tx, move);
  if (state === 'done' && row.request.action === 'apply')
    await updateRuleSet(tx, row.request.version, { isCaughtUp: 1 });
  await tx.db.deleteFrom('unfinishedAssets').where('jobId', '=', row.id).execute();
  return updateJob(tx, row, { state, error, unfinished: 0, finishedAt: now() });
}

/** Cancelling undoes nothing, and assets that the job already sent into the pipeline continue. */
export function cancelJob(catalog: Catalog, id: string): Promise<Job> {
  return catalog.write(async (tx) => {
    const row = await lockJob(tx, id);
    if (row.state !== 'running') throw new Refusal('conflict', `The job is already ${row.state}.`);
    await stopJob(tx, row);
    return describeJob(row);
  });
}

export async function stopJob(tx: Tx, row: JobRow): Promise<void> {
  await finishJob(tx, row, 'cancelled');
  await enqueue(tx, jobWorkflowId(row), { kind: 'cancel' });
}

export function describeJob(row: JobRow): Job {
  const { state, total, changed, passedOver, unfinished, resumedAt, resumedFrom } = row;
  const done = changed + passedOver - unfinished;
  const secondsEach = (Date.now() - Date.parse(resumedAt)) / 1000 / (done - resumedFrom);
  return {
    ...pick(row, ['id', 'state', 'error', 'total', 'changed', 'unfinished', 'failed']),
    ...pick(row, ['passedOver', 'passedOverAssets', 'requestedBy', 'createdAt', 'finishedAt']),
    action: row.request.action,
    subject: subjectOf(row.request),
    workflowId: jobWorkflowId(row),
    secondsLeft:
      state === 'running' && done > resumedFrom
        ? Math.ceil(Math.max(0, total - done) * secondsEach)
        : null,
  };
}

/** For a request that must not be answered before its job is done. */
export async function untilJobEnds(db: Db, started: Job): Promise<void> {
  let job = started;
  for (
    const deadline = Date.now() + LONGEST_WAIT_MS;
    job.id && job.state === 'running' && Date.now() < deadline;
    await sleep(100)
  ) {
    job = describeJob(await findJob(db, job.id));
  }
  if (job.state === 'done') return;
  const message = `Job ${job.id} is not done: it is ${job.state}. ${job.error ?? 'Try again later.'}`;
  throw job.state === 'running' ? new UnreachableError(message) : new Refusal('conflict', message);
}
