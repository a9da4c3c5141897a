import { Context } from '@temporalio/activity';
import { findPlace } from '../src/aem/places.ts';
import { purgeFromCdn } from '../src/outlets/delivery/cdn.ts';
import { PublishAttempt } from '../src/outlets/publishing/attempt.ts';
import { CDN, type TargetConfig } from '../src/outlets/publishing/config.ts';
import { resumeLaterSteps } from '../src/outlets/publishing/later-steps.ts';
import { markChanged, wantedOnTarget } from '../src/outlets/publishing/publications.ts';
import type { Outcome } from '../src/outlets/publishing/targets/target.ts';
import { PermanentError, SupersededError } from '../src/platform/errors.ts';
import { NotCleanError } from '../src/processing/media/position/carrier.ts';
import type { Db } from '../src/storage/catalog/catalog.ts';
import { isClosed } from '../src/storage/catalog/closure.ts';
import type { PublishRun } from '../workflows/contract.ts';
import { reportFailure } from './plumbing/failures.ts';
import { leaveToOthersIfLacking, type WorkerServices } from './plumbing/worker-services.ts';

export async function publish(services: WorkerServices, run: PublishRun): Promise<'done' | 'more'> {
  leaveToOthersIfLacking(services, `publish.${run.target}`);
  const outcome = await reconcile(services, run);
  await resumeLaterSteps(services, run.assetId);
  return outcome;
}

async function reconcile(services: WorkerServices, run: PublishRun): Promise<'done' | 'more'> {
  const { catalog, config, targets } = services;
  const { cancellationSignal: signal } = Context.current();
  const attempt = new PublishAttempt(catalog, run);
  const publication = await attempt.begin();
  if (!publication) return 'done';
  let isUnwanted = false;
  try {
    if (run.target === CDN) {
      await purgeFromCdn(services, run.assetId);
      await attempt.finish(undefined, false, config.sweepEvery);
      return 'done';
    }
    const [settings, target] = [config.publish.get(run.target), targets.get(run.target)];
    if (!settings || !target) throw new PermanentError(`There is no target "${run.target}".`);
    let wanted = await wantedOnTarget(catalog.db, settings, run.assetId);
    isUnwanted = !wanted;
    if (wanted && (await isClosed(catalog.db))) {
      await attempt.postpone();
      return 'done';
    }
    const requireCurrent = (): Promise<void> => attempt.requireCurrent();
    const publishing = { ...services, ...run, lastPath: publication.path, requireCurrent, signal };
    let outcome: Outcome;
    try {
      if (wanted && (await sendsOriginal(catalog.db, settings, run.assetId)))
        wanted = await services.publicFiles.original(wanted, { ...settings, signal });
      outcome = await target.reconcile({ ...publishing, wanted });
    } catch (error) {
      if (!(error instanceof NotCleanError)) throw error;
      // What left earlier is either this very file, or a version that is no longer the live one.
      isUnwanted = true;
      outcome = await target.reconcile({ ...publishing, wanted: undefined });
      if (outcome !== 'more') {
        await attempt.noteRemoved(outcome === 'changed');
        isUnwanted = false;
        throw error;
      }
    }
    if (outcome === 'more') await attempt.pause();
    else await attempt.finish(wanted, outcome === 'changed', config.sweepEvery);
    return outcome === 'more' ? 'more' : 'done';
  } catch (error) {
    // An attempt that was replaced may have written a file after its successor removed it.
    if (error instanceof SupersededError)
      await catalog.write((tx) =>
        markChanged(tx, config, run.assetId, { only: run.target, mayHaveWritten: true }),
      );
    if (signal.aborted) throw error;
    throw reportFailure(services.log, await attempt.fail(error, config.steps.publish, isUnwanted), {
      asset: run.assetId,
    });
  }
}

/** An asset that came from AEM is already there, and only its metadata is sent. */
async function sendsOriginal(db: Db, target: TargetConfig, assetId: string): Promise<boolean> {
  return target.type === 'aem' ? (await findPlace(db, assetId))?.isOwn !== 0 : target.original;
}
