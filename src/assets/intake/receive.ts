import { v7 as uuid } from 'uuid';
import { claimBlob } from '../../storage/blobs/blobs.ts';
import { now, type Tx } from '../../storage/catalog/catalog.ts';
import type { Asset } from '../../storage/catalog/tables.ts';
import { findUser } from '../access/users.ts';
import { noSuchAsset } from '../access/visibility.ts';
import { applyHoldsOnBytes } from '../holds/holds.ts';
import { commit } from '../life-cycle/commit.ts';
import type { Rules } from '../life-cycle/draft.ts';
import { lockState, emptyState } from '../life-cycle/load.ts';
import type { AssetState } from '../records/state.ts';
import { withReleaseFields } from '../release/release-fields.ts';
import type { Delivery, Sender } from './delivery.ts';

/** Records a delivery, as a new asset or on the one with its id or its external id. */
export async function receive(
  outer: Tx,
  rules: Rules,
  delivery: Delivery,
  sender: Sender,
): Promise<AssetState> {
  const tx = { ...outer, actor: sender.receivedBy };
  const { assetId, externalId, blob, sidecar } = delivery;
  const id = assetId ?? (await lockExternalId(tx, sender.space, externalId));
  const known = id === undefined ? undefined : await lockState(tx, id);
  if (assetId && !known) throw noSuchAsset(assetId);
  if (blob) await claimBlob(tx, blob);
  if (sidecar) await claimBlob(tx, sidecar);

  const { batchId, priority } = sender;
  const isTrusted = (await findUser(tx.db, sender.receivedBy))?.role !== 'contributor';
  const metadata = delivery.metadata && withReleaseFields(delivery.metadata);
  const before = known ?? (await addAsset(tx, sender, externalId));
  const state = await commit(
    tx,
    rules,
    before,
    { type: 'receive', delivery: { ...delivery, metadata }, batchId, isTrusted },
    { priority },
  );
  await addToBatch(tx, batchId, [state.asset]);
  return (blob && (await applyHoldsOnBytes(tx, rules, state.asset, blob.sha256))) ?? state;
}

/** Returns the id of the asset that has this external id. The lock keeps two deliveries from both creating it. */
async function lockExternalId(
  tx: Tx,
  space: string,
  externalId: string | undefined,
): Promise<string | undefined> {
  if (externalId === undefined) return undefined;
  await tx.engine.lock(tx.db, `external ${space} ${externalId}`);
  const known = tx.db
    .selectFrom('assets')
    .select('id')
    .where('space', '=', space)
    .where('externalId', '=', externalId);
  return (await known.executeTakeFirst())?.id;
}

/** Adds the row of an asset that is about to receive its first delivery. */
export async function addAsset(
  tx: Tx,
  { space, receivedBy }: Pick<Sender, 'space' | 'receivedBy'>,
  externalId: string | undefined,
): Promise<AssetState> {
  const asset = await tx.db
    .insertInto('assets')
    .values({
      id: uuid(),
      space,
      externalId,
      arrivals: 1,
      arrival: 1,
      revisions: 0,
      status: 'processing',
      edits: {},
      uploadedBy: receivedBy,
      allowedFolders: tx.caller?.folders,
      createdAt: now(),
      updatedAt: now(),
    })
    .returningAll()
    .executeTakeFirstOrThrow();
  return emptyState(asset);
}

export async function addToBatch({ db }: Tx, batchId: string, assets: Asset[]): Promise<void> {
  await db
    .insertInto('batchAssets')
    .values(assets.map(({ seq }) => ({ batchId, seq })))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}
