import { deferredAssets } from '../../assets/search/by-step.ts';
import { unseenExamples } from '../../assets/teaching/see-examples.ts';
import type { ModelStatus } from '../../processing/tagging/tagger.ts';
import { now, type Catalog } from '../../storage/catalog/catalog.ts';
import { createJob } from './jobs.ts';

const WAITING_FOR = { tag: { untagged: true }, describe: { undescribed: true } };

/** After a catch-up job was cancelled or has failed, the next one waits this long. */
const WAIT_AFTER_STOP_MS = 3_600_000;

/**
 * Starts loading the model in the background. Once it is ready, this creates a job to run its step on
 * the assets that were processed without it.
 */
export async function catchUp(
  catalog: Catalog,
  step: keyof typeof WAITING_FOR,
  model: { status: ModelStatus; ready(): Promise<unknown> },
): Promise<void> {
  // A failure is reported through the model's status.
  model.ready().catch(() => {});
  if (model.status.state !== 'ready') return;
  if (!(await deferredAssets(catalog.db, step).limit(1).executeTakeFirst())) return;
  // The job's actor in the audit trail. It cannot clash with a user, as user names have no spaces.
  const requestedBy = `${step} catch-up`;
  const stopped = catalog.db
    .selectFrom('jobs')
    .select('id')
    .where('requestedBy', '=', requestedBy)
    .where('state', 'in', ['cancelled', 'failed'])
    .where('finishedAt', '>', now(-WAIT_AFTER_STOP_MS));
  if (await stopped.executeTakeFirst()) return;
  await createJob(
    catalog,
    { action: 'reprocess', steps: [step], filter: WAITING_FOR[step] },
    requestedBy,
    { isSingle: true },
  );
}

/**
 * Has a model see the examples that another one embedded, so that they teach it too. It returns how far the marks had
 * got, and does nothing when it is given that again.
 */
export async function catchUpOnExamples(
  catalog: Catalog,
  model: string,
  lookedAt?: number,
): Promise<number> {
  const { db } = catalog;
  const lessons = db
    .selectFrom('lessons')
    .select((eb) => eb.fn.sum<number | null>('revision').as('marks'));
  const marks = Number((await lessons.executeTakeFirstOrThrow()).marks);
  if (marks === lookedAt) return marks;
  if ((await unseenExamples(db, model)).length > 0) {
    const request = { action: 'reprocess' as const, steps: ['tag'], filter: { isTaught: true } };
    await createJob(catalog, request, 'new model', { isSingle: true });
  }
  return marks;
}
