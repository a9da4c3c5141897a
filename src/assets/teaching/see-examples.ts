import { buffer } from 'node:stream/consumers';
import type { LocalTagger } from '../../processing/tagging/local/local-tagger.ts';
import { toBytes } from '../../processing/tagging/vectors.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import { storeEmbedding } from '../search/pictures/embeddings.ts';
import type { Services } from '../services.ts';
import { outdateLessonsOf } from './examples.ts';

const SEEN_AT_ONCE = 16;

/** Some examples that a model has no embedding of, as after a change of model, and that no run is about to show it. */
export function unseenExamples(
  db: Db,
  model: string,
): Promise<{ assetSeq: number; arrival: number; preview: string }[]> {
  return db
    .selectFrom('examples')
    .where((eb) =>
      eb.not(
        eb.exists(
          eb
            .selectFrom('embeddings')
            .select('embeddings.seq')
            .whereRef('embeddings.assetSeq', '=', 'examples.assetSeq')
            .whereRef('embeddings.arrival', '=', 'examples.arrival')
            .where('embeddings.model', '=', model),
        ),
      ),
    )
    .crossJoin('assets')
    .crossJoin('renditions')
    .select(['examples.assetSeq', 'examples.arrival', 'renditions.sha256 as preview'])
    .distinct()
    .whereRef('assets.seq', '=', 'examples.assetSeq')
    .whereRef('renditions.assetId', '=', 'assets.id')
    .whereRef('renditions.arrival', '=', 'examples.arrival')
    .where('renditions.name', '=', 'preview')
    .where('assets.deletedAt', 'is', null)
    .where((eb) =>
      eb('assets.status', '!=', 'processing').or(
        'assets.arrival',
        '!=',
        eb.ref('examples.arrival'),
      ),
    )
    .limit(SEEN_AT_ONCE)
    .execute();
}

/**
 * Embeds some of those, and returns whether there were none. It is for the ones that cannot be reprocessed, such as an
 * earlier version or a retired asset.
 */
export async function seeExamples(
  { blobs, catalog }: Pick<Services, 'blobs' | 'catalog'>,
  tagger: LocalTagger,
): Promise<boolean> {
  const { recipe: model } = await tagger.ready();
  const unseen = await unseenExamples(catalog.db, model);
  for (const { preview, ...picture } of unseen) {
    const vector = toBytes(await tagger.embed(await buffer(await blobs.read(preview))));
    await catalog.write(async (tx) => {
      await storeEmbedding(tx, { ...picture, model }, vector);
      await outdateLessonsOf(tx.db, picture.assetSeq);
    });
  }
  return unseen.length === 0;
}
