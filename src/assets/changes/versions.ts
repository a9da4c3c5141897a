import { isDeepStrictEqual } from 'node:util';
import { claimBlob, type StagedBlob } from '../../storage/blobs/blobs.ts';
import { now, type Tx } from '../../storage/catalog/catalog.ts';
import { feedOf } from '../../storage/catalog/feed-of.ts';
import { journal } from '../../storage/catalog/journal.ts';
import { enqueue } from '../../storage/catalog/outbox.ts';
import type { Asset, Version } from '../../storage/catalog/tables.ts';
import { reviewedContentOf, changesBetween } from '../approval/changes.ts';
import { needsNewReview } from '../approval/review.ts';
import { strictest, openStages, type Stage } from '../approval/stages.ts';
import { noteVoidedApprovals } from '../approval/void-approvals.ts';
import { applyHoldsOnBytes } from '../holds/holds.ts';
import { reindex } from '../indexing/reindex.ts';
import { carriedFrom } from '../metadata/carried.ts';
import {
  newestRecord,
  ofVersion,
  updateAsset,
  updateVersion,
  type VersionRecord,
} from '../records/records.ts';
import type { StepOutcome } from '../runs/attempt.ts';
import type { CustomSteps } from '../runs/custom-steps.ts';
import { addSteps, cancelVersion, redoSteps, stopRun, workflowIdOf } from '../runs/runs.ts';
import { outdatedByEdit } from '../runs/step-outputs.ts';

/** What a sender says about a file. */
export type Details = Pick<
  Version,
  | 'name'
  | 'supplied'
  | 'batchId'
  | 'receivedBy'
  | 'isTrusted'
  | 'url'
  | 'sidecarUrl'
  | 'folder'
  | 'priority'
> & {
  /** If omitted, any sidecar that came with these bytes is kept. */
  sidecarSha256?: string;
  isNameGuessed?: Version['isNameGuessed'];
};

/** The steps whose results depend on a version's name and metadata. */
export const METADATA_STEPS = ['move', 'enrich', 'lookup', 'mapTaxonomy'] as const;

export function hasSameDetails(version: Version, details: Details): boolean {
  const { name, supplied, folder, sidecarSha256 = version.sidecarSha256 } = details;
  return isDeepStrictEqual(
    [version.name, version.supplied, version.folder, version.sidecarSha256],
    [name, supplied, folder, sidecarSha256],
  );
}

export async function keepBytes(
  tx: Tx,
  blob: StagedBlob,
): Promise<Pick<Version, 'sha256' | 'bytes' | 'storedAt'>> {
  await claimBlob(tx, blob);
  return { sha256: blob.sha256, bytes: blob.bytes, storedAt: now() };
}

export async function keepSidecar(
  tx: Tx,
  sidecar: StagedBlob | undefined,
): Promise<Pick<Details, 'sidecarSha256'>> {
  if (!sidecar) return {};
  await claimBlob(tx, sidecar);
  return { sidecarSha256: sidecar.sha256 };
}

/** Adds a version under the asset's latest arrival number, and starts its first run. */
export async function insertVersion(
  tx: Tx,
  asset: Asset,
  number: number | null,
  details: Details,
  blob: StagedBlob | undefined,
  steps: readonly string[],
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
      lookedUp: {},
      sidecar: {},
      embedded: {},
      carried: {},
      derived: {},
      tags: [],
      terms: [],
      unmappedTags: [],
    })
    .returningAll()
    .executeTakeFirstOrThrow();

  const record = { asset, version, steps: [] };
  await addSteps(tx, record, blob ? steps : ['fetch', ...steps]);
  await enqueue(tx, version.workflowId, { kind: 'start', run }, details.priority);
  return record;
}

/**
 * Makes a candidate the asset's newest version, and cancels the one before if that is still open.
 */
export async function promote(
  tx: Tx,
  candidate: VersionRecord,
  newest: VersionRecord,
): Promise<void> {
  await noteVoidedApprovals(tx, newest, 'A new version', candidate);
  await cancelVersion(tx, newest);
  await updateAsset(tx, candidate.asset, {
    arrival: candidate.version.arrival,
    uploadedBy: candidate.version.receivedBy,
  });
  await updateVersion(tx, candidate, {
    number: (newest.version.number ?? 0) + 1,
    stagesFloor: floorAfter(newest, candidate.version),
    carried: carriedFrom(newest.version),
  });
  await journal({ ...tx, actor: candidate.version.receivedBy }, 'asset.received', candidate);
}

/** What a new version needs at least, because of the version before it. */
function floorAfter(
  { asset, version: last }: VersionRecord,
  { receivedBy }: Version,
): Stage[] | null {
  const isApproved = last.status === 'approved';
  // If a person had to approve the last version, one has to approve this. A feed has its own setting.
  const wasManual = feedOf(asset) === null && (last.stages ?? []).length > 0;
  // No rule approves what is carried over from another sender's unreviewed file.
  const inherits = !isApproved && last.status !== 'rejected' && last.receivedBy !== receivedBy;
  // Edits outlast a version, so one that nobody has reviewed must not be approved along with the next.
  const floor = strictest(
    isApproved ? null : last.stagesFloor,
    openStages(wasManual || inherits ? 1 : 0),
  );
  return floor.length > 0 ? floor : null;
}

export async function dropCandidate(tx: Tx, candidate: VersionRecord): Promise<void> {
  await stopRun(tx, candidate);
  await tx.db.deleteFrom('versions').where(ofVersion(candidate.version)).execute();
}

/**
 * Handles the same bytes arriving with a different name or metadata. The asset is refiled and
 * reviewed again, since a sender cannot approve.
 */
export async function updateDetails(
  tx: Tx,
  record: VersionRecord,
  details: Details,
  customSteps: CustomSteps,
): Promise<void> {
  if (hasSameDetails(record.version, details)) return;
  const { status, sidecarSha256 } = record.version;
  const before = reviewedContentOf(record);
  await updateVersion(tx, record, details);
  await updateAsset(tx, record.asset, { uploadedBy: details.receivedBy });
  await reindex(tx, record);
  const changes = changesBetween(before, reviewedContentOf(record));
  // Under review, another name or folder alone leaves the approvals so far standing.
  const isMove = changes.length === 0 && sidecarSha256 === record.version.sidecarSha256;
  const newReview =
    !(isMove && status === 'awaiting_approval') && (await needsNewReview(tx, record));
  if (newReview) await noteVoidedApprovals(tx, record, `New metadata from ${details.receivedBy}`);
  await redoSteps(tx, record, {
    redo: [...METADATA_STEPS, ...outdatedByEdit(customSteps, record)],
    priority: details.priority,
    newReview,
  });
  await journal({ ...tx, actor: details.receivedBy }, 'asset.updated', record, { changes });
}

/**
 * Stores the `fetch` step's result. Only the fetched bytes show whether a candidate is a new
 * version.
 */
export async function acceptFetched(
  tx: Tx,
  record: VersionRecord,
  blob: StagedBlob,
  sidecar: StagedBlob | undefined,
  customSteps: CustomSteps,
): Promise<StepOutcome> {
  const attached = await keepSidecar(tx, sidecar);
  if (record.version.number === null) {
    const newest = await newestRecord(tx.db, record.asset);
    if (newest.version.sha256 === blob.sha256) {
      const { name, supplied, batchId, receivedBy, isTrusted, url, sidecarUrl, folder, priority } =
        record.version;
      const details = {
        name,
        supplied,
        batchId,
        receivedBy,
        isTrusted,
        url,
        sidecarUrl,
        folder,
        priority,
        ...attached,
      };
      await tx.db.deleteFrom('versions').where(ofVersion(record.version)).execute();
      await updateDetails(tx, newest, details, customSteps);
      return { endsRun: 'unchanged' };
    }
    await promote(tx, record, newest);
  }
  await updateVersion(tx, record, { ...(await keepBytes(tx, blob)), ...attached });
  await applyHoldsOnBytes(tx, record.asset, blob.sha256);
  return {};
}
