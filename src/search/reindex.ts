import type { Tx } from '../catalog/catalog.ts';
import { chunks } from '../chunks.ts';
import type { VersionRecord } from '../catalog/records.ts';
import { metadataOf } from '../metadata/layers.ts';
import { textsOf } from '../metadata/metadata.ts';
import { folderFacets, termFacets, typeFacets, unmappedFacet, type Facet } from './facets.ts';
import { indexWords } from './words.ts';

/** Makes the asset findable as its newest version now describes it. */
export async function reindex(tx: Tx, record: VersionRecord): Promise<void> {
  const { asset, version } = record;
  if (version.arrival !== asset.arrival) return;

  const texts = [
    ...textsOf([version.name, asset.path, asset.externalId, version.text, version.terms]),
    ...textsOf(metadataOf(record)),
    ...version.tags.map((tag) => tag.label),
  ];
  await tx.engine.indexWords(tx.db, asset.seq, indexWords(texts.join(' ')));

  await replaceFacets(tx, asset.seq, [
    ...(asset.path ? folderFacets(asset.path) : []),
    ...(version.type ? typeFacets(version.type) : []),
    ...version.terms.flatMap(termFacets),
    ...version.unmappedTags.map(unmappedFacet),
  ]);
}

async function replaceFacets({ db }: Tx, seq: number, facets: Facet[]): Promise<void> {
  await db.deleteFrom('facets').where('seq', '=', seq).execute();
  for (const some of chunks(facets, 1000)) {
    await db
      .insertInto('facets')
      .values(some.map((facet) => ({ ...facet, seq })))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}
