import type { SelectQueryBuilder } from 'kysely';
import { fieldValue, type Metadata } from '../../platform/metadata.ts';
import type { Facts } from '../../processing/rules/condition.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import type { Snapshot, Tables } from '../../storage/catalog/tables.ts';
import { isPublic } from './availability.ts';
import { folderOf } from '../metadata/layers.ts';

/** An asset that may leave Millrace at this moment, as it was approved. */
export interface Released extends Snapshot {
  space: string;
  sha256: string;
  bytes: number;
  type: string;
  width: number | null;
  height: number | null;
}

type ReleasedQuery = SelectQueryBuilder<Tables, 'snapshots' | 'assets' | 'versions', Released>;

export function findReleased(db: Db, assetIds: string[]): Promise<Released[]> {
  return releasedAssets(db)
    .where('snapshots.assetId', 'in', assetIds)
    .orderBy('snapshots.path')
    .execute();
}

/** A query for every asset that may leave, for the caller to narrow. */
export function releasedAssets(db: Db): ReleasedQuery {
  return liveAssets(db).where(isPublic());
}

/** The same for every live revision, whether or not it may leave now. */
export function liveAssets(db: Db): ReleasedQuery {
  return db
    .selectFrom('snapshots')
    .innerJoin('assets', 'assets.id', 'snapshots.assetId')
    .innerJoin('versions', (join) =>
      join
        .onRef('versions.assetId', '=', 'snapshots.assetId')
        .onRef('versions.arrival', '=', 'snapshots.arrival'),
    )
    .selectAll('snapshots')
    .select(['space', 'sha256', 'bytes', 'type', 'width', 'height'])
    .$castTo<Released>();
}

/** Returns only the listed fields, so that a cost, a position or a source URL never leaks. */
export function publicMetadataOf(
  { metadata, terms }: Pick<Snapshot, 'metadata' | 'terms'>,
  fields: string[],
): Metadata {
  const entries = fields.map((field) => [
    field,
    field === 'terms' ? terms : fieldValue(metadata, field),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as Metadata;
}

/** The facts that conditions are matched against, taken from the released snapshot. */
export function factsOfReleased(released: Released): Facts {
  const { name, type, metadata, path, width, height, bytes } = released;
  return { name, type, metadata, measures: { width, height, bytes }, folder: folderOf(path) };
}

export function findSnapshot(db: Db, assetId: string): Promise<Snapshot | undefined> {
  return db.selectFrom('snapshots').selectAll().where('assetId', '=', assetId).executeTakeFirst();
}
