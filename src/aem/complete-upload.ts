import { setTimeout as sleep } from 'node:timers/promises';
import { v7 as uuid } from 'uuid';
import type { Caller } from '../assets/access/caller.ts';
import { pathKey } from '../assets/filing/names.ts';
import type { Delivery } from '../assets/intake/delivery.ts';
import { receive } from '../assets/intake/receive.ts';
import { locationOf } from '../assets/records/transfer-location.ts';
import { commit } from '../assets/life-cycle/commit.ts';
import { StillJoining } from '../assets/life-cycle/events/receive.ts';
import { Refusal } from '../platform/errors.ts';
import type { Metadata } from '../platform/metadata.ts';
import { findTransfer, requireAllParts, type Transfer } from '../sources/transfers/transfers.ts';
import { now, type Tx } from '../storage/catalog/catalog.ts';
import { PRIORITY } from '../storage/catalog/outbox.ts';
import { assetUploadedTo, DAM_SPACE, freePath } from './dam-paths.ts';
import type { Services } from './services.ts';

export interface Completion {
  /** The folder that an AEM client named. Without one, this is an ordinary upload. */
  folder?: string;
  assetId?: string;
  externalId?: string;
  batchId?: string;
  metadata?: Metadata;
  sidecar?: string;
}

const LONGEST_WAIT_MS = 30_000;

/**
 * Creates the asset or its new version, and returns the asset's id. Repeating the call returns the
 * same id.
 */
export async function completeTransfer(
  services: Services,
  caller: Caller,
  token: string,
  completion: Completion,
): Promise<string> {
  const { catalog, blobs, store } = services;
  const transfer = await findTransfer(catalog.db, token);
  if (transfer?.owner !== caller.name || (!transfer.assetId && transfer.expiresAt < now())) {
    throw new Refusal(
      'invalid',
      'This uploadToken is unknown or has expired. Start the upload again.',
    );
  }
  if (transfer.assetId) return transfer.assetId;
  await requireAllParts(store, transfer);

  return blobs.staging(async (stage) => {
    const sidecar = completion.sidecar ? await stage([Buffer.from(completion.sidecar)]) : undefined;
    for (const deadline = Date.now() + LONGEST_WAIT_MS; ; await sleep(250)) {
      try {
        return await catalog
          .as(caller)
          .write((tx) => accept(tx, services, transfer, completion, sidecar));
      } catch (error) {
        if (!(error instanceof StillJoining) || Date.now() > deadline) throw error;
      }
    }
  });
}

async function accept(
  tx: Tx,
  services: Services,
  transfer: Transfer,
  { folder, metadata, batchId = uuid(), ...named }: Completion,
  sidecar: Delivery['sidecar'],
): Promise<string> {
  const { db, engine, caller } = tx;
  const { id, name, owner } = transfer;
  const path = folder === undefined ? undefined : `${folder.replace(/\/$/, '')}/${name}`;
  await engine.lock(db, path ? `path ${pathKey(path)}` : `transfer ${id}`);
  const earlier = (await findTransfer(db, id))?.assetId;
  if (earlier) return earlier;

  const known = path && caller ? await assetUploadedTo(db, caller, path) : undefined;
  const assetId = named.assetId ?? known?.id;
  if (path && !known) await freePath(db, path);

  const externalId = path ? path.normalize() : named.externalId;
  // An existing asset gets no folder here, so whatever decided its folder before still applies.
  const delivery = {
    url: locationOf(transfer),
    name,
    metadata,
    sidecar,
    assetId,
    externalId,
    folder: known ? undefined : folder,
  };
  const sender = {
    space: path ? DAM_SPACE : '',
    batchId,
    receivedBy: owner,
    priority: PRIORITY.interactive,
  };
  const state = await receive(tx, services, delivery, sender);
  const { asset } = state;
  if (folder !== undefined) await commit(tx, services, state, { type: 'reservePath', folder });
  await db.updateTable('transfers').set({ assetId: asset.id }).where('id', '=', id).execute();
  return asset.id;
}
