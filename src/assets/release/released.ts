import type { Expression, ExpressionBuilder, SqlBool } from 'kysely';
import { fieldValue, type Metadata } from '../../platform/metadata.ts';
import type { Facts } from '../../processing/rules/condition.ts';
import { now, type Db } from '../../storage/catalog/catalog.ts';
import type { Snapshot, Tables } from '../../storage/catalog/tables.ts';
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

/**
 * The condition that an asset must meet to leave Millrace by any route. It compares the dates with
 * the current time, so embargoes and expiries apply without delay.
 */
export function isReleased(
  eb: ExpressionBuilder<Tables, 'assets' | 'snapshots'>,
): Expression<SqlBool> {
  const time = now();
  return eb.and([
    eb('deletedAt', 'is', null),
    eb('retiredAt', 'is', null),
    eb('heldAt', 'is', null),
    eb('blockedBy', 'is', null),
    eb('embargoUntil', 'is', null).or('embargoUntil', '<=', time),
    eb('expiresAt', 'is', null).or('expiresAt', '>', time),
  ]);
}

export function findReleased(db: Db, assetIds: string[]): Promise<Released[]> {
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
    .where('snapshots.assetId', 'in', assetIds)
    .where(isReleased)
    .orderBy('snapshots.path')
    .$castTo<Released>()
    .execute();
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
