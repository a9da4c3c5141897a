import type { Run, RunStatus } from '../../workflows/contract.ts';
import { now, type Catalog } from '../catalog/catalog.ts';
import { candidateRecord, lockAsset, newestRecord, updateAsset } from '../catalog/records.ts';
import { Refusal } from '../errors.ts';
import { dropCandidate } from '../intake/versions.ts';
import {
  cancelVersion,
  hasOpenRun,
  inOpenRun,
  isFinished,
  startRun,
  stopRun,
} from '../pipeline/runs.ts';
import { changeAsset } from './change-asset.ts';

/** Resumes at the step that failed or was cancelled. */
export function retryAsset(catalog: Catalog, id: string): Promise<void> {
  return changeAsset(catalog, id, async (tx, newest) => {
    const stopped = [newest, await candidateRecord(tx.db, newest.asset)]
      .filter((record) => record !== undefined)
      .filter(({ version, steps }) => !hasOpenRun(version) && !steps.every(isFinished));
    if (stopped.length === 0) {
      const { status } = newest.version;
      throw new Refusal('conflict', `Nothing has failed: the asset's status is ${status}.`);
    }
    for (const record of stopped) await startRun(tx, record);
  });
}

export function cancelAsset(catalog: Catalog, id: string): Promise<void> {
  return changeAsset(catalog, id, async (tx, newest) => {
    const candidate = await candidateRecord(tx.db, newest.asset);
    if (!candidate && newest.version.status !== 'cancelled' && newest.steps.every(isFinished)) {
      throw new Refusal('conflict', `The asset is already ${newest.version.status}.`);
    }
    if (candidate) await dropCandidate(tx, candidate);
    else if (newest.version.status === 'failed') {
      throw new Refusal('conflict', 'The asset has failed, so nothing is running.');
    }
    await cancelVersion(tx, newest);
  });
}

/** A workflow was cancelled in Temporal: by Millrace, or else by a person, whose wish is followed. */
export function acceptCancellation(catalog: Catalog, run: Run): Promise<RunStatus> {
  return catalog.write((tx) =>
    inOpenRun(tx, run, async (record): Promise<RunStatus> => {
      if (record.version.number === null) await dropCandidate(tx, record);
      else await cancelVersion(tx, record);
      return 'cancelled';
    }),
  );
}

/** Hides the asset and stops its work. Its bytes and its path are kept, so it can be restored. */
export function deleteAsset(catalog: Catalog, id: string): Promise<void> {
  return changeAsset(catalog, id, async (tx, newest) => {
    const candidate = await candidateRecord(tx.db, newest.asset);
    if (candidate) await stopRun(tx, candidate);
    await stopRun(tx, newest);
    await updateAsset(tx, newest.asset, { deletedAt: now() });
  });
}

export function restoreAsset(catalog: Catalog, id: string): Promise<void> {
  return catalog.write(async (tx) => {
    const asset = await lockAsset(tx, id);
    if (!asset) throw new Refusal('not-found', `There is no asset ${id}.`);
    if (!asset.deletedAt) throw new Refusal('conflict', 'The asset is not deleted.');
    await updateAsset(tx, asset, { deletedAt: null });
    for (const record of [await newestRecord(tx.db, asset), await candidateRecord(tx.db, asset)]) {
      if (!record || record.steps.every(isFinished)) continue;
      const { status } = record.version;
      if (status !== 'failed' && status !== 'cancelled') await startRun(tx, record);
    }
  });
}
