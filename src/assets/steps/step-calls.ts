import { randomBytes } from 'node:crypto';
import { Refusal } from '../../platform/errors.ts';
import { now, type Catalog, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import { enqueue } from '../../storage/catalog/outbox.ts';
import type { Tables, VersionKey, Step } from '../../storage/catalog/tables.ts';
import { hashOf } from '../access/credentials.ts';
import {
  findAsset,
  findRecord,
  lockAsset,
  ofVersion,
  type VersionRecord,
} from '../records/records.ts';

// A call to a step's service lasts from its request until its reply has been applied. It belongs to
// a version and not to a run, so an edit or a lost workflow does not make the service start again.

export type StepCall = Tables['stepCalls'];

export function findCall(db: Db, version: VersionKey, step: string): Promise<StepCall | undefined> {
  return db
    .selectFrom('stepCalls')
    .selectAll()
    .where(ofVersion(version))
    .where('step', '=', step)
    .executeTakeFirst();
}

/** Returns the tokens for the call's URLs. Those of the step's earlier call stop working. */
export async function openCall(
  { db }: Tx,
  { assetId, arrival }: VersionKey,
  step: string,
  { urlsLast, deadline }: { urlsLast: number; deadline: number },
): Promise<{ files: string; callback: string }> {
  const [files = '', callback = ''] = [1, 2].map(() => randomBytes(24).toString('base64url'));
  const call = {
    filesHash: hashOf(files),
    callbackHash: hashOf(callback),
    filesUntil: now(urlsLast),
    deadline: now(deadline),
    isAccepted: 0,
    reply: null,
  } as const;
  await db
    .insertInto('stepCalls')
    .values({ assetId, arrival, step, ...call })
    .onConflict((conflict) => conflict.columns(['assetId', 'arrival', 'step']).doUpdateSet(call))
    .execute();
  return { files, callback };
}

/** Notes that the service has answered 202. */
export async function acceptCall({ db }: Tx, version: VersionKey, step: string): Promise<void> {
  await db
    .updateTable('stepCalls')
    .set({ isAccepted: 1 })
    .where(ofVersion(version))
    .where('step', '=', step)
    .execute();
}

export async function closeCall({ db }: Tx, step: Step): Promise<void> {
  await db.deleteFrom('stepCalls').where(ofVersion(step)).where('step', '=', step.name).execute();
}

/** The version whose files a token opens. */
export async function recordOpenedBy(db: Db, token: string): Promise<VersionRecord> {
  const call = await db
    .selectFrom('stepCalls')
    .selectAll()
    .where('filesHash', '=', hashOf(token))
    .where('filesUntil', '>', now())
    .executeTakeFirst();
  const asset = call && (await findAsset(db, call.assetId));
  const record = asset && (await findRecord(db, asset, call.arrival));
  if (!record) throw new Refusal('not-found', 'This URL has expired, or its step has ended.');
  return record;
}

/** Stores a callback's body, and wakes the workflow. Only the first callback for a call counts. */
export function takeCallback(catalog: Catalog, token: string, reply: string): Promise<void> {
  return catalog.write(async (tx) => {
    const find = tx.db
      .selectFrom('stepCalls')
      .selectAll()
      .where('callbackHash', '=', hashOf(token))
      .where('deadline', '>', now());
    const asset = await lockAsset(tx, (await find.executeTakeFirst())?.assetId ?? '');
    const call = await find.executeTakeFirst();
    const record = asset && call && (await findRecord(tx.db, asset, call.arrival));
    if (!call || !record)
      throw new Refusal('gone', 'No step is waiting for this callback, so it was ignored.');
    if (call.reply !== null) return;
    await tx.db
      .updateTable('stepCalls')
      .set({ reply })
      .where('callbackHash', '=', call.callbackHash)
      .execute();
    await enqueue(tx, record.version.workflowId, { kind: 'calledBack' });
  });
}
