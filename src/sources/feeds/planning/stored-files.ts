import type { Metadata } from '../../../platform/metadata.ts';
import type { Db } from '../../../storage/catalog/catalog.ts';
import { isInPlace } from './classify.ts';
import type { KnownRecord } from './known.ts';

/** An asset of a record, with what the feed last sent for it. A purged one has `urlHashes` in place of its URL. */
export interface StoredFile {
  key: string;
  contentRevision: string | null;
  isInPlace: boolean;
  url?: string;
  name?: string;
  sha256?: string;
  /** It was the record's first URL, or its only one. */
  wasFirst: boolean;
  urlHashes?: string;
}

/** The likeliest to be meant come first: those in place, and of them those that a later import sent. */
export async function storedFilesOf(
  db: Db,
  feed: string,
  known: KnownRecord[],
): Promise<StoredFile[]> {
  const keys = known.map(({ key }) => key);
  if (keys.length === 0) return [];
  const versions = await db
    .selectFrom('assets')
    .innerJoin('versions', 'versions.assetId', 'assets.id')
    .select(['externalId', 'url', 'versions.name', 'versions.sha256', 'versions.supplied'])
    .select('versions.batchId')
    .where('space', '=', feed)
    .where('externalId', 'in', keys)
    .where('url', 'is not', null)
    .orderBy('versions.arrival')
    .execute();
  const purged = await db
    .selectFrom('tombstones')
    .selectAll()
    .where('space', '=', feed)
    .where('externalId', 'in', keys)
    .execute();
  const stored = known.map((record) => {
    const own = versions.filter(({ externalId }) => externalId === record.key);
    const last = own.at(-1);
    const tombstone = purged.find(({ externalId }) => externalId === record.key);
    return {
      key: record.key,
      contentRevision: (tombstone ?? record).contentRevision,
      isInPlace: isInPlace(record),
      url: last?.url ?? undefined,
      name: last?.name,
      sha256: (tombstone ?? own.findLast(({ sha256 }) => sha256 !== null))?.sha256 ?? undefined,
      wasFirst: last !== undefined && isFirst(last.supplied),
      urlHashes: tombstone?.urlHashes ?? undefined,
      // An import's id sorts by its time.
      importId: last?.batchId ?? '',
    };
  });
  return stored.sort(
    (one, other) =>
      Number(other.isInPlace) - Number(one.isInPlace) || other.importId.localeCompare(one.importId),
  );
}

function isFirst({ urlPosition, position }: Metadata): boolean {
  return (urlPosition ?? position ?? 1) === 1;
}
