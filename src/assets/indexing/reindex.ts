import { textsOf, type Metadata } from '../../platform/metadata.ts';
import { withoutCoordinates } from '../../processing/media/embedded/fields.ts';
import type { Tag } from '../../processing/tagging/tagger.ts';
import type { Tx, SearchIndex } from '../../storage/catalog/catalog.ts';
import type { Snapshot } from '../../storage/catalog/tables.ts';
import { metadataOf, tagsOf, merge } from '../metadata/layers.ts';
import { placeOf } from '../metadata/places.ts';
import type { VersionRecord } from '../records/records.ts';
import { qualityOf } from '../checks/checks.ts';
import {
  facetsOf,
  facetToken,
  waitsFor,
  ANY_FAILED_CHECK,
  EVERY_ASSET,
  type Facet,
  type SearchableFields,
} from './facets.ts';
import { valueTokens } from './ranges.ts';
import { writeSortKeys } from './sort-keys.ts';
import { indexTokens } from './words.ts';

export function searchableFieldsOf(record: Omit<VersionRecord, 'steps'>): SearchableFields {
  const { asset, version } = record;
  const { type, terms } = version;
  return {
    path: placeOf(asset),
    type,
    terms,
    metadata: metadataOf(record),
    createdAt: asset.createdAt,
    failedChecks: version.failedChecks,
    quality: qualityOf(record),
  };
}

/** Programs fill in these fields. Their numbers can be filtered by, but are not searched as words. */
const MACHINE_FIELDS = new Set(
  `processedAt processingVersion dominantColors frames pages duration iso fNumber
  exposureTime focalLength rating position urlPosition`.split(/\s+/),
);
const MACHINE_VALUE = /^([-\d.:TZ]+|#[\da-f]{6})$/;

/** Of a timestamp, only the year is a word. A coordinate is none, since a viewer could guess it. */
function searchableTextsOf(metadata: Metadata): string[] {
  return Object.entries(withoutCoordinates(metadata))
    .filter(([, value]) => typeof value !== 'boolean')
    .flatMap(([field, value]) =>
      textsOf(value).filter((text) => !MACHINE_FIELDS.has(field) || !MACHINE_VALUE.test(text)),
    )
    .map((text) => text.replace(/^(\d{4})-\d\d-\d\d[T ]\d\d:[\d:.+Z-]+$/, '$1'));
}

function measured({ quality = {} }: SearchableFields): Metadata {
  return Object.fromEntries(Object.entries(quality).filter(([, value]) => value !== null));
}

/** `shown` holds the rest of what the asset is found by. */
async function writeIndex(
  tx: Tx,
  index: SearchIndex,
  { asset, version }: VersionRecord,
  fields: SearchableFields,
  shown: { name: string; tags: Tag[]; facets?: Facet[] },
): Promise<void> {
  const { path, terms, metadata, createdAt } = fields;
  const { bytes, width, height } = version;
  // A term can also be found by its name alone, without its ancestors.
  const names = terms
    .flatMap((term) => term.split(' > '))
    .map((value): Facet => ({ key: 'term', value }));
  const texts = [shown.name, asset.externalId, path, terms, shown.tags.map(({ label }) => label)];
  await tx.engine.indexWords(tx.db, index, asset.seq, [
    EVERY_ASSET,
    ...[...(shown.facets ?? []), ...names, ...facetsOf(fields)].map(facetToken),
    ...valueTokens(merge([{ bytes, width, height, createdAt }, metadata, measured(fields)])),
    ...indexTokens([...textsOf(texts), ...searchableTextsOf(metadata), version.text ?? '']),
  ]);
  await writeSortKeys(tx, index, asset.seq, fields, { name: shown.name, bytes, width, height });
}

/** Updates the search index from the asset's newest version. */
export async function reindex(tx: Tx, record: VersionRecord): Promise<void> {
  const { asset, version } = record;
  if (version.arrival !== asset.arrival) return;
  const facets: Facet[] = [
    { key: 'uploader', value: asset.uploadedBy },
    { key: 'status', value: asset.status },
    ...(asset.status === 'awaiting_approval' ? [waitsFor(version.stageGroup)] : []),
    ...(version.failedChecks.length > 0 ? [ANY_FAILED_CHECK] : []),
  ];
  const shown = { name: version.name, tags: tagsOf(record), facets };
  await writeIndex(tx, 'search', record, searchableFieldsOf(record), shown);
}

/** Viewers search a separate index of snapshots, so that unapproved text never matches a search. */
export function indexSnapshot(
  tx: Tx,
  record: VersionRecord,
  snapshot: Omit<Snapshot, 'assetId' | 'changesAt' | 'announcedExpiry'>,
): Promise<void> {
  const fields = { ...snapshot, type: record.version.type, createdAt: record.asset.createdAt };
  return writeIndex(tx, 'liveSearch', record, fields, snapshot);
}
