import { z } from 'zod';
import type { Caller } from '../access/caller.ts';
import type { Services } from '../services.ts';
import { assetSchema } from './asset-schema.ts';
import { describeAssets, describeById } from './describe-assets.ts';
import { findGallery } from '../galleries/find-gallery.ts';

const MOST_GALLERIES = 10;
const MOST_ASSETS = 50;

export const galleryViewSchema = z.object({
  key: z.string(),
  meta: z.string().describe('The `meta` filter that also finds the assets that are not public'),
  assets: z.array(assetSchema).describe(`The first ${MOST_ASSETS} that are public, in order`),
});
export type GalleryView = z.output<typeof galleryViewSchema>;

/** The galleries that an asset is in, or will be in once it is public, as far as the caller may see them. */
export async function describeGalleriesOf(
  services: Services,
  id: string,
  caller: Caller,
): Promise<GalleryView[]> {
  const { catalog, config } = services;
  const { galleries } = await describeById(services, id, caller);
  const views: GalleryView[] = [];
  for (const key of galleries.slice(0, MOST_GALLERIES)) {
    const members = (await findGallery(catalog, config, key)).slice(0, MOST_ASSETS);
    const ids = members.map(({ assetId }) => assetId);
    const rows = await catalog.db
      .selectFrom('assets')
      .selectAll()
      .where('id', 'in', ['', ...ids])
      .execute();
    rows.sort((one, other) => ids.indexOf(one.id) - ids.indexOf(other.id));
    const assets = await describeAssets(services, rows, caller);
    views.push({ key, meta: `${config.galleries?.by}:${key}`, assets });
  }
  return views;
}
