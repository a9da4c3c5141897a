import pLimit from 'p-limit';
import { STATUS_PROPERTY } from '../../assets/metadata/aem-properties.ts';
import type { TargetFile } from '../../outlets/publishing/compare-files.ts';
import { Author } from '../author.ts';
import type { Services } from '../services.ts';

const PAGE = 500;
const PARALLEL = 8;

/** The assets that the catalog has published to AEM, but that are not approved there. */
export async function* missingInAem(
  { catalog: { db }, config }: Services,
  target: string,
): AsyncGenerator<TargetFile> {
  if (!config.aem) return;
  const author = new Author(config.aem, config.fetch);
  const published = db
    .selectFrom('aemPlaces')
    .innerJoin('publications', 'publications.assetId', 'aemPlaces.assetId')
    .select(['aemPlaces.assetId', 'aemPlaces.path'])
    .where('target', '=', target)
    .where('published', 'is not', null)
    .orderBy('aemPlaces.assetId')
    .limit(PAGE);
  try {
    for (let after: string | undefined = ''; after !== undefined;) {
      const page: TargetFile[] = await published.where('aemPlaces.assetId', '>', after).execute();
      const found = await pLimit(PARALLEL).map(page, ({ path }) => author.metadataOf(path));
      yield* page.filter((_, index) => found[index]?.[STATUS_PROPERTY] !== 'approved');
      after = page.at(-1)?.assetId;
    }
  } finally {
    await author.close();
  }
}
