import type { Expression, ExpressionBuilder, SqlBool } from 'kysely';
import type { Db, Tx } from '../../storage/catalog/catalog.ts';
import type {
  Asset,
  Rendition,
  Step,
  Tables,
  Version,
  VersionKey,
  Status,
} from '../../storage/catalog/tables.ts';

/** A version with its asset and steps. */
export interface VersionRecord {
  asset: Asset;
  version: Version;
  steps: Step[];
}

type VersionTable = 'versions' | 'steps' | 'stepCalls' | 'renditions' | 'decisions' | 'snapshots';

/** A `where` clause for the rows of one version. */
export function ofVersion({
  assetId,
  arrival,
}: VersionKey): (eb: ExpressionBuilder<Tables, VersionTable>) => Expression<SqlBool> {
  return (eb) => eb('assetId', '=', assetId).and('arrival', '=', arrival);
}

export function findAsset(db: Db, id: string): Promise<Asset | undefined> {
  return db.selectFrom('assets').selectAll().where('id', '=', id).executeTakeFirst();
}

/** Locks and loads assets, in the order of their ids. Call this before any change to one or its related rows. */
export function lockAssets({ db, engine }: Tx, ids: string[]): Promise<Asset[]> {
  const assets = db
    .selectFrom('assets')
    .selectAll()
    .where('id', 'in', ['', ...ids])
    .orderBy('id');
  // SQLite has only one writer at a time.
  return (engine.name === 'postgres' ? assets.forNoKeyUpdate() : assets).execute();
}

export async function lockAsset(tx: Tx, id: string): Promise<Asset | undefined> {
  return (await lockAssets(tx, [id]))[0];
}

export async function findRecord(
  db: Db,
  asset: Asset,
  arrival: number,
): Promise<VersionRecord | undefined> {
  const key = ofVersion({ assetId: asset.id, arrival });
  const version = await db.selectFrom('versions').selectAll().where(key).executeTakeFirst();
  if (!version) return undefined;
  return { asset, version, steps: await db.selectFrom('steps').selectAll().where(key).execute() };
}

export async function newestRecord(db: Db, asset: Asset): Promise<VersionRecord> {
  const record = await findRecord(db, asset, asset.arrival);
  if (!record) throw new Error(`The catalog has no version for asset ${asset.id}.`);
  return record;
}

export function stepOf({ steps }: VersionRecord, name: string): Step | undefined {
  return steps.find((step) => step.name === name);
}

export function isFinished(step: Pick<Step, 'state'>): boolean {
  return step.state === 'done' || step.state === 'skipped';
}

export function isSettled(status: Status): status is 'approved' | 'rejected' {
  return status === 'approved' || status === 'rejected';
}

/** The hash of a version's bytes, which it has from the `fetch` step on. */
export function contentOf({ assetId, sha256 }: Version): string {
  if (sha256 === null) throw new Error(`Asset ${assetId} has not been fetched yet.`);
  return sha256;
}

export function findRendition(
  db: Db,
  version: VersionKey,
  name: string,
): Promise<Rendition | undefined> {
  return db
    .selectFrom('renditions')
    .selectAll()
    .where(ofVersion(version))
    .where('name', '=', name)
    .executeTakeFirst();
}
