import { isDeepStrictEqual } from 'node:util';
import type { Metadata } from '../../platform/metadata.ts';
import type { Rendition } from '../../storage/catalog/tables.ts';
import type { LiveRendition } from '../release/live-renditions.ts';
import { renditionsFor } from '../steps/renditions.ts';
import { factsOf, folderOf, metadataOf, tagsOf } from '../metadata/layers.ts';
import { stepOf } from '../records/records.ts';
import { newestOf, pick } from '../records/state.ts';
import { statusOf } from '../release/availability.ts';
import {
  ALWAYS,
  releaseWindowOf,
  narrowest,
  nextChangeAfter,
  type ReleaseWindow,
} from '../release/release-window.ts';
import { ruledFor } from './derive.ts';
import type { Draft } from './draft.ts';
import {
  basisOf,
  checkOut,
  liveCheckpoint,
  proposedCheckpoint,
  currentRevision,
  proposesNewFile,
  revisionNumbered,
} from './revisions.ts';

export const DATES = ['embargoUntil', 'expiresAt'] as const;

/** Makes the newest revision, as it now stands, the live one. */
export function goLive(
  draft: Draft,
  { isNewApproval = false, keepsRenditions = false } = {},
): void {
  const record = newestOf(draft);
  const { asset, version } = record;
  if (asset.path === null || version.number === null)
    throw new Error(`Asset ${asset.id} cannot go live before it has been filed.`);
  const { snapshot: before, config } = draft;
  const metadata = metadataOf(record);
  const window = releaseWindowOf(metadata, config.timeZone);
  const narrowing = { ...ALWAYS };
  // A window that was narrowed ahead of a review stays so, until that date is approved or edited.
  if (before && !isNewApproval) {
    const approved = releaseWindowOf(before.metadata, config.timeZone);
    for (const date of DATES.filter((each) => approved[each] === window[each])) {
      window[date] = before[date];
      narrowing[date] = before.narrowing[date];
    }
  }
  const snapshot = {
    changesAt: null,
    announcedExpiry: '',
    takenAt: draft.now,
    ...before,
    ...pick(version, ['assetId', 'arrival', 'name', 'terms']),
    version: version.number,
    path: asset.path,
    metadata,
    tags: tagsOf(record),
    basis: basisOf(version),
    lacksApprovals: isNewApproval ? 0 : (before?.lacksApprovals ?? 0),
    ...window,
    narrowing,
  };
  draft.snapshot = isDeepStrictEqual(snapshot, before)
    ? snapshot
    : { ...snapshot, takenAt: draft.now };
  asset.liveRevision = currentRevision(draft);
  asset.withdrawal = null;
  if (keepsRenditions) return;
  draft.liveRenditions = draft.renditions
    .filter(({ arrival }) => arrival === version.arrival)
    .map(asLive);
}

function asLive(made: Rendition): LiveRendition {
  return pick(made, ['assetId', 'name', 'type', 'width', 'height', 'sha256', 'bytes']);
}

/** While an edit waits, the live revision gets what `enrich` has made of its file, unless the edit has shaped that. */
export function shareRenditions(draft: Draft): void {
  const newest = newestOf(draft);
  const { snapshot, config } = draft;
  const { arrival, type, status } = newest.version;
  if (snapshot?.arrival !== arrival || status === 'approved') return;
  const live = { ...pick(snapshot, ['name', 'metadata']), type, folder: folderOf(snapshot.path) };
  const [wanted, made] = [live, factsOf(newest)].map((it) => renditionsFor(config.renditions, it));
  if (!isDeepStrictEqual(wanted, made)) return;
  const own = draft.renditions.filter((each) => each.arrival === arrival);
  // A custom step may have made one for the live revision that it does not make for the edit.
  const skipsStep = snapshot.basis.stepOutputs.some(
    ({ step }) => stepOf(newest, step)?.state === 'skipped',
  );
  const lacking = draft.liveRenditions.filter(
    ({ name }) => skipsStep && !own.some((each) => each.name === name),
  );
  draft.liveRenditions = own
    .flatMap((each) =>
      each.step === 'enrich'
        ? asLive(each)
        : draft.liveRenditions.filter(({ name }) => name === each.name),
    )
    .concat(lacking);
}

/** While a proposal waits, this makes a change to the live revision as well, if `change` accepts it. */
export function changeLiveToo(draft: Draft, change: () => boolean): void {
  const [live, proposed] = [liveCheckpoint(draft), proposedCheckpoint(draft)];
  if (!live || !proposed || newestOf(draft).version.status === 'approved') return;
  checkOut(draft, live);
  const derived = pick(newestOf(draft).version, ['ruled', 'terms', 'unmappedTags']);
  if (change()) goLive(draft, { keepsRenditions: true });
  Object.assign(newestOf(draft).version, derived);
  checkOut(draft, proposed);
}

export function takeDown(draft: Draft): void {
  draft.asset.proposedRevision = currentRevision(draft);
  draft.asset.liveRevision = null;
  draft.snapshot = undefined;
  draft.liveRenditions = [];
}

/** Applies an earlier expiry or a later embargo at once, without a review. */
function narrowWindow({ snapshot }: Draft, asked: ReleaseWindow): void {
  if (snapshot) Object.assign(snapshot, narrowest(snapshot, asked));
}

/** The same for dates that a person has set. */
export function narrowByHand(draft: Draft, asked: ReleaseWindow): void {
  narrowWindow(draft, asked);
  if (draft.snapshot) draft.snapshot.narrowing = narrowest(draft.snapshot.narrowing, asked);
}

/** Applies the dates among some edited fields. One that was merely reverted is still the sender's. */
export function narrowToEdited(draft: Draft, edited: Metadata): void {
  const { asset, version } = newestOf(draft);
  const { timeZone } = draft.config;
  const asked = releaseWindowOf(edited, timeZone);
  narrowWindow(draft, asked);
  const sent = releaseWindowOf(metadataOf({ asset: { ...asset, edits: {} }, version }), timeZone);
  for (const part of [...DATES, 'blockedBy'] as const)
    if (asked[part] === sent[part]) asked[part] = null;
  narrowByHand(draft, asked);
}

/**
 * A trusted sender's dates take the live revision down without a review. A new version's embargo concerns
 * only that version. Edited fields are left out, because an approver's edits have already been applied.
 */
export function applySendersDates(draft: Draft): void {
  const record = newestOf(draft);
  if (!draft.snapshot || !record.version.isTrusted) return;
  const live = revisionNumbered(draft, draft.asset.liveRevision);
  const names = Object.keys({ ...live.edits, ...record.asset.edits });
  const edits = Object.fromEntries(names.map((name) => [name, null]));
  const version = { ...record.version };
  // What rules, a lookup or a step make of an edit that waits is not the sender's word.
  if (!isDeepStrictEqual(live.edits, record.asset.edits)) {
    if (!proposesNewFile(draft))
      Object.assign(version, pick(draft.snapshot.basis, ['lookedUp', 'stepOutputs']));
    version.ruled = ruledFor(draft, { asset: { ...record.asset, edits: live.edits }, version });
  }
  const sent = metadataOf({ asset: { ...record.asset, edits }, version });
  const asked = releaseWindowOf(sent, draft.config.timeZone);
  narrowWindow(
    draft,
    proposesNewFile(draft) ? { ...draft.snapshot, expiresAt: asked.expiresAt } : asked,
  );
}

/** Brings the pointers, and what the asset's row says of its dates and its status, up to date. */
export function settle(draft: Draft): void {
  const { asset, version } = newestOf(draft);
  const { snapshot, now } = draft;
  // Alt text that was written for another revision has gone with it, so the catch-up job writes it anew.
  const describe = stepOf(newestOf(draft), 'describe');
  if (describe?.state === 'done' && version.described === null)
    Object.assign(describe, { state: 'skipped', deferred: 1 });

  const revision = currentRevision(draft);
  const isLive = revision === asset.liveRevision && version.status === 'approved';
  asset.proposedRevision = isLive ? null : revision;
  asset.proposedBy = isLive ? null : (asset.proposedBy ?? asset.uploadedBy);

  if (asset.spotCheck?.arrival !== snapshot?.arrival) asset.spotCheck = null;
  if (snapshot) snapshot.changesAt = nextChangeAfter(snapshot, now);
  asset.expiredAt = snapshot?.expiresAt && snapshot.expiresAt <= now ? snapshot.expiresAt : null;
  asset.status = statusOf(asset, version);
  // A review is numbered by the run that begins it, also if a rule settles it with no workflow.
  version.run = Math.max(version.run, version.review);
}
