import { isDeepStrictEqual } from 'node:util';
import { STEP_NAMES } from '../../workflows/contract.ts';
import { now, type Tx } from '../catalog/catalog.ts';
import { enqueue } from '../catalog/outbox.ts';
import {
  newestRecord,
  ofVersion,
  updateAsset,
  updateVersion,
  type VersionRecord,
} from '../catalog/records.ts';
import type { Asset, Step, Version } from '../catalog/tables.ts';
import type { StepOutcome } from '../pipeline/attempt.ts';
import { cancelVersion, FRESH_STEP, startRun, stopRun, workflowIdOf } from '../pipeline/runs.ts';
import { reindex } from '../search/reindex.ts';
import { claimBlob, type StagedBlob } from '../storage/blobs.ts';

/** What a sender says about a file. */
export type Details = Pick<Version, 'name' | 'supplied' | 'batchId' | 'receivedBy' | 'url'>;

/** The steps whose results depend on a version's name and metadata. */
export const METADATA_STEPS = ['move', 'enrich', 'mapTaxonomy'] as const;

export function hasSameDetails(version: Version, details: Details): boolean {
  return version.name === details.name && isDeepStrictEqual(version.supplied, details.supplied);
}

export async function keepBytes(
  tx: Tx,
  blob: StagedBlob,
): Promise<Pick<Version, 'sha256' | 'bytes' | 'storedAt'>> {
  await claimBlob(tx, blob);
  return { sha256: blob.sha256, bytes: blob.bytes, storedAt: now() };
}

/** Adds a version under the asset's latest arrival number, and starts its first run. */
export async function insertVersion(
  tx: Tx,
  asset: Asset,
  number: number | null,
  details: Details,
  blob: StagedBlob | undefined,
): Promise<VersionRecord> {
  const key = { assetId: asset.id, arrival: asset.arrivals };
  const run = { ...key, number: 1 };
  const version = await tx.db
    .insertInto('versions')
    .values({
      ...key,
      ...details,
      ...(blob && (await keepBytes(tx, blob))),
      number,
      receivedAt: now(),
      status: 'processing',
      run: run.number,
      review: run.number,
      workflowId: workflowIdOf(details.name, run),
      runStartedAt: now(),
      checkAt: now(),
      embedded: {},
      derived: {},
      tags: [],
      terms: [],
      unmappedTags: [],
    })
    .returningAll()
    .executeTakeFirstOrThrow();

  const steps = STEP_NAMES.filter((name) => name !== 'fetch' || !blob).map((name): Step => ({
    ...key,
    ...FRESH_STEP,
    name,
    attempts: 0,
    warnings: [],
  }));
  await tx.db.insertInto('steps').values(steps).execute();
  await enqueue(tx, version.workflowId, { kind: 'start', run });
  return { asset, version, steps };
}

/** Makes a candidate the asset's newest version, and cancels the one before if that is still open. */
export async function promote(
  tx: Tx,
  candidate: VersionRecord,
  newest: VersionRecord,
): Promise<void> {
  await cancelVersion(tx, newest);
  await updateAsset(tx, candidate.asset, { arrival: candidate.version.arrival });
  await updateVersion(tx, candidate, { number: (newest.version.number ?? 0) + 1 });
}

export async function dropCandidate(tx: Tx, candidate: VersionRecord): Promise<void> {
  await stopRun(tx, candidate);
  await tx.db.deleteFrom('versions').where(ofVersion(candidate.version)).execute();
}

/**
 * The same bytes came with another name or metadata. The asset is refiled and reviewed again, since
 * a sender cannot approve. What a person rejected or cancelled stays so.
 */
export async function updateDetails(
  tx: Tx,
  record: VersionRecord,
  details: Details,
): Promise<void> {
  if (hasSameDetails(record.version, details)) return;
  const { status } = record.version;
  await updateVersion(tx, record, details);
  await updateAsset(tx, record.asset, {});
  await reindex(tx, record);
  await startRun(tx, record, { redo: METADATA_STEPS, newReview: status !== 'rejected' });
  if (status === 'cancelled') await cancelVersion(tx, record);
}

/** The `fetch` step's result. Only now is it known whether a candidate is a new version. */
export async function acceptFetched(
  tx: Tx,
  record: VersionRecord,
  blob: StagedBlob,
): Promise<StepOutcome> {
  if (record.version.number === null) {
    const newest = await newestRecord(tx.db, record.asset);
    if (newest.version.sha256 === blob.sha256) {
      const { name, supplied, batchId, receivedBy, url } = record.version;
      await tx.db.deleteFrom('versions').where(ofVersion(record.version)).execute();
      await updateDetails(tx, newest, { name, supplied, batchId, receivedBy, url });
      return { endsRun: 'unchanged' };
    }
    await promote(tx, record, newest);
  }
  await updateVersion(tx, record, await keepBytes(tx, blob));
  return {};
}
