import type { Version, Revision } from '../../storage/catalog/tables.ts';
import type { Draft } from './draft.ts';
import { pick, newestOf, isSameIn, type AssetState } from '../records/state.ts';

// A revision never changes. An event changes the copy of it on the asset and its newest version, and
// `currentRevision` then records that as the next revision.

/** What a sender says about a file. */
export const SENT = [
  'name',
  'folder',
  'supplied',
  'sidecarSha256',
  'receivedBy',
  'isTrusted',
] as const;
/** What people have changed. It outlasts new versions. */
export const EDITED = ['edits', 'tagEdits', 'placement', 'allowedFolders'] as const;
/** What steps derive from the revision, and not from the file alone. */
const FINDINGS = [
  'sidecar',
  'lookedUp',
  'stepOutputs',
  'described',
  'titleMatch',
  'failedChecks',
] as const;
const REVIEW = [
  'status',
  'review',
  'stages',
  'stagesFloor',
  'stage',
  'stageGroup',
  'voidedApprovals',
  'error',
] as const;

/** A revision, with what was derived from it and how its review stood. An asset can return to it. */
export interface Checkpoint extends Pick<Version, (typeof FINDINGS | typeof REVIEW)[number]> {
  revision: number;
  path: string | null;
  proposedBy: string | null;
}

/** The part of the live checkpoint that a snapshot has no other use for. */
export type Basis = Pick<Checkpoint, (typeof FINDINGS)[number] | 'review' | 'stages'>;

export function basisOf(version: Version): Basis {
  return pick(version, [...FINDINGS, 'review', 'stages']);
}

export function revisionNumbered(
  { asset, revisions }: AssetState,
  number: number | null,
): Revision {
  const revision = revisions.find((each) => each.number === number);
  if (!revision) throw new Error(`The catalog has no revision ${number} of asset ${asset.id}.`);
  return revision;
}

/** The number of the newest revision. One is added if the event has changed what it would hold. */
export function currentRevision(draft: Draft): number {
  const { asset, version } = newestOf(draft);
  const content = { arrival: version.arrival, ...pick(version, SENT), ...pick(asset, EDITED) };
  const last = draft.revisions.find(
    ({ number }) => number === (asset.proposedRevision ?? asset.liveRevision),
  );
  if (last && isSameIn(['arrival', ...SENT, ...EDITED], content, last)) return last.number;

  const number = ++asset.revisions;
  const made = { author: draft.actor, batchId: version.batchId, createdAt: draft.now };
  draft.revisions.push({ assetId: asset.id, number, ...content, ...made });
  asset.proposedRevision = number;
  return number;
}

export function proposedCheckpoint(state: AssetState): Checkpoint | undefined {
  const { asset, version } = newestOf(state);
  if (asset.proposedRevision === null) return undefined;
  const { proposedRevision: revision, path, proposedBy } = asset;
  return { revision, path, proposedBy, ...pick(version, [...FINDINGS, ...REVIEW]) };
}

export function liveCheckpoint({ asset, snapshot }: AssetState): Checkpoint | undefined {
  if (!snapshot || asset.liveRevision === null) return undefined;
  const settled = {
    stagesFloor: null,
    stage: null,
    stageGroup: null,
    voidedApprovals: null,
    error: null,
  };
  return {
    revision: asset.liveRevision,
    path: snapshot.path,
    proposedBy: null,
    status: 'approved',
    ...settled,
    ...snapshot.basis,
  };
}

/** Makes a checkpoint's revision the newest. The caller derives its terms and its path afresh. */
export function checkOut(
  draft: Draft,
  { revision: number, path, proposedBy, ...rest }: Checkpoint,
): void {
  const revision = revisionNumbered(draft, number);
  const { arrival, receivedBy: uploadedBy } = revision;
  Object.assign(draft.asset, pick(revision, EDITED), {
    arrival,
    uploadedBy,
    path,
    proposedBy,
    proposedRevision: number,
  });
  Object.assign(newestOf(draft).version, pick(revision, SENT), rest);
}

/** Whether the newest revision was rejected, and there is a live one to build on in its place. */
export function hasRejectedProposal(state: AssetState): boolean {
  return state.snapshot !== undefined && newestOf(state).version.status === 'rejected';
}

export function proposesNewFile({ asset, snapshot }: AssetState): boolean {
  return asset.arrival !== snapshot?.arrival;
}
