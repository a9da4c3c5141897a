import { isDeepStrictEqual } from 'node:util';
import type { Version, Revision } from '../../storage/catalog/tables.ts';
import type { LiveRendition } from '../release/live-renditions.ts';
import { waitsForApproval } from '../steps/custom-steps.ts';
import type { Draft } from './draft.ts';
import { redo, stopRun } from './runs.ts';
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

/** Drops a rejected proposal, so that the next change does not build on it. */
export function dropRejectedProposal(draft: Draft): void {
  if (!hasRejectedProposal(draft)) return;
  stopRun(draft, newestOf(draft));
  returnToLive(draft);
}

/** Makes the live revision the newest again. What steps made of its file for an edit is to be made afresh. */
export function returnToLive(draft: Draft): void {
  const live = liveCheckpoint(draft);
  if (!live) return;
  if (!proposesNewFile(draft)) {
    redo(draft, newestOf(draft), stepsShapedByEdit(draft, live));
    restoreRenditions(draft);
  }
  checkOut(draft, live);
}

/** The steps whose renditions or outputs are not those of the live revision. */
function stepsShapedByEdit(draft: Draft, live: Checkpoint): string[] {
  const { arrival, stepOutputs } = newestOf(draft).version;
  const { customSteps } = draft.config;
  const own = draft.renditions.filter((made) => made.arrival === arrival);
  const isAmong = (renditions: LiveRendition[], one: LiveRendition): boolean =>
    renditions.some(({ name, sha256 }) => name === one.name && sha256 === one.sha256);
  const outputs = stepOutputs.filter(
    (output) => !live.stepOutputs.some((approved) => isDeepStrictEqual(approved, output)),
  );
  return [
    ...(draft.liveRenditions.every((made) => isAmong(own, made)) ? [] : ['enrich']),
    ...[...own.filter((made) => !isAmong(draft.liveRenditions, made)), ...outputs].map(
      ({ step }) => step,
    ),
  ].filter(
    (name) => name === 'enrich' || (customSteps.has(name) && !waitsForApproval(customSteps, name)),
  );
}

/** Those steps run only while this is the newest file, and an undo may make it live again before they have. */
function restoreRenditions(draft: Draft): void {
  const { arrival } = draft.asset;
  // No edit has a say in the video for browsers.
  const own = draft.renditions.filter(
    (made) => made.arrival === arrival && made.step !== 'transcode',
  );
  const kept = draft.renditions.filter((made) => !own.includes(made));
  const restored = draft.liveRenditions
    .filter(({ name }) => !kept.some((made) => made.arrival === arrival && made.name === name))
    .map((live) => {
      const made = own.find(({ name }) => name === live.name);
      return made?.sha256 === live.sha256
        ? made
        : { ...live, arrival, step: made?.step ?? 'enrich' };
    });
  draft.renditions = [...kept, ...restored];
}
