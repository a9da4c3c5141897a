import { unescape } from 'node:querystring';
import { fieldValue } from '../../platform/metadata.ts';
import type { RecordHashes } from '../../sources/feeds/planning/known.ts';
import type { Version } from '../../storage/catalog/tables.ts';
import { nameInUrl } from '../filing/names.ts';
import type { Delivery } from '../intake/delivery.ts';
import { newestOf, incomingOf, isSameIn } from '../records/state.ts';
import type { Draft } from './draft.ts';
import { SENT, proposesNewFile, hasRejectedProposal, revisionNumbered } from './revisions.ts';

type Sent = Pick<Version, (typeof SENT)[number]>;

/** What a sender says about a file. */
export type Details = Sent & Pick<Version, 'batchId' | 'url' | 'sidecarUrl' | 'isNameGuessed'>;
export const DETAILS = [...SENT, 'batchId', 'url', 'sidecarUrl', 'isNameGuessed'] as const;

export interface Received {
  delivery: Delivery;
  batchId: string;
  /** Whether the sender is a system or an approver, and not a contributor. */
  isTrusted: boolean;
  /** The sender knows that the file is the one that the asset has, so there is no need to fetch it. */
  isSameFile?: boolean;
  /** For a feed's record: what tells the next import whether it has changed. */
  hashes?: Partial<RecordHashes>;
}

type Inherited = Pick<Version, 'name' | 'folder' | 'supplied' | 'isTrusted' | 'isNameGuessed'>;

/** What a delivery leaves unsaid is as before. A rejected proposal passes on nothing, except to its own file. */
export function inheritedFrom(draft: Draft, { delivery, isSameFile }: Received): Inherited {
  const { asset } = draft;
  const { version } = incomingOf(draft) ?? newestOf(draft);
  const isSame = proposesNewFile(draft) && (isSameFile ?? delivery.blob?.sha256 === version.sha256);
  if (asset.incoming === null && hasRejectedProposal(draft) && !isSame)
    return { ...revisionNumbered(draft, asset.liveRevision), isNameGuessed: 0, isTrusted: 1 };
  return version.status === 'approved' ? { ...version, isTrusted: 1 } : version;
}

export function detailsOf(
  { actor }: Draft,
  { delivery, batchId, isTrusted }: Received,
  before?: Inherited,
): Details {
  const { assetId, name, metadata } = delivery;
  // What is inherited is no more trusted than it was, unless this delivery states its own expiry.
  const inheritsDoubt =
    before?.isTrusted === 0 && fieldValue(metadata ?? {}, 'expiresAt') === undefined;
  return {
    batchId,
    receivedBy: actor,
    isTrusted: isTrusted && !inheritsDoubt ? 1 : 0,
    folder: delivery.folder ?? (assetId ? before?.folder : null) ?? null,
    sidecarSha256: delivery.sidecar?.sha256 ?? null,
    sidecarUrl: delivery.sidecarUrl ?? null,
    url: delivery.url ?? null,
    name: name ?? before?.name ?? nameInUrl(delivery.url),
    isNameGuessed: name === undefined ? (before?.isNameGuessed ?? 1) : 0,
    // A person's new version adds to the earlier metadata. A system's delivery replaces it.
    supplied: assetId ? { ...before?.supplied, ...metadata } : (metadata ?? before?.supplied ?? {}),
  };
}

/** If no sidecar comes with the same bytes, the one that came before is kept. */
export function withSidecarOf(version: Sent, details: Details): Details {
  return { ...details, sidecarSha256: details.sidecarSha256 ?? version.sidecarSha256 };
}

export function hasSameDetails(version: Sent, details: Details): boolean {
  return isSameIn<Sent>(
    ['name', 'supplied', 'folder', 'sidecarSha256'],
    withSidecarOf(version, details),
    version,
  );
}

/** A feed's record has its URL among its fields. A new token in that URL's path is nothing to review. */
export function hasOnlyNewAddress(version: Sent, details: Details): boolean {
  const address = unescape(details.url?.replace(/[?#].*/s, '') ?? '');
  const fields = Object.entries(details.supplied).map(([name, value]) => {
    const isAddress =
      typeof value === 'string' && value.includes('/') && address.endsWith(unescape(value));
    return [name, isAddress ? (version.supplied[name] ?? value) : value] as const;
  });
  return hasSameDetails(version, { ...details, supplied: Object.fromEntries(fields) });
}

export function isSameAnnouncement(version: Version, details: Details): boolean {
  return (
    isSameIn<Details>(['url', 'sidecarUrl'], version, details) && hasSameDetails(version, details)
  );
}
