import { unescape } from 'node:querystring';
import { fieldValue, type Metadata } from '../../platform/metadata.ts';
import type { StagedBlob } from '../../storage/blobs/blobs.ts';
import type { Tx, Db } from '../../storage/catalog/catalog.ts';
import type { Version } from '../../storage/catalog/tables.ts';
import { findUser } from '../access/users.ts';
import { keepSidecar, type Details } from '../changes/versions.ts';
import type { stepsFor } from '../runs/step-options.ts';

/** One file as it is handed over: its bytes, or a URL to fetch them from. */
export type Delivery = {
  /** Either id identifies the existing asset that this delivery updates, if there is one. */
  assetId?: string;
  externalId?: string;
  /** For a known asset, a missing name or metadata means "as before". */
  name?: string;
  metadata?: Metadata;
  blob?: StagedBlob;
  sidecar?: StagedBlob;
  url?: string;
  sidecarUrl?: string;
  folder?: string;
} & ({ blob: StagedBlob } | { url: string });

export interface Sender extends Pick<Details, 'batchId' | 'receivedBy' | 'priority'> {
  /** The namespace of the external ids: a feed's name, or empty for both uploads and webhooks. */
  space: string;
  config: Parameters<typeof stepsFor>[0];
}

/** Builds a version's details from a delivery and the previous version. */
export async function detailsOf(
  tx: Tx,
  delivery: Delivery,
  { batchId, receivedBy, priority }: Sender,
  before?: Version,
): Promise<Details> {
  return {
    batchId,
    receivedBy,
    isTrusted: (await isTrusted(tx.db, delivery, receivedBy, before)) ? 1 : 0,
    priority,
    folder: delivery.folder ?? (delivery.assetId ? before?.folder : null) ?? null,
    ...(await keepSidecar(tx, delivery.sidecar)),
    sidecarUrl: delivery.sidecarUrl ?? null,
    url: delivery.url ?? null,
    name: delivery.name ?? before?.name ?? nameInUrl(delivery.url),
    isNameGuessed: delivery.name === undefined ? (before?.isNameGuessed ?? 1) : 0,
    // A person's new version adds to the earlier metadata. A system's delivery replaces it.
    supplied: delivery.assetId
      ? { ...before?.supplied, ...delivery.metadata }
      : (delivery.metadata ?? before?.supplied ?? {}),
  };
}

/** A delivery inherits from the one before it, so it is no more trusted than that, unless it states its own expiry. */
async function isTrusted(
  db: Db,
  { metadata = {} }: Delivery,
  sender: string,
  before: Version | undefined,
): Promise<boolean> {
  if ((await findUser(db, sender))?.role === 'contributor') return false;
  if (!before || before.isTrusted || before.status === 'approved') return true;
  return fieldValue(metadata, 'expiresAt') !== undefined;
}

export function nameInUrl(url: string | undefined): string {
  const last = url && new URL(url).pathname.split('/').findLast((segment) => segment !== '');
  return (
    unescape(last ?? '')
      .replace(/\p{Cc}/gu, '')
      .slice(-255) || 'untitled'
  );
}
