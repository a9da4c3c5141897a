import { z } from 'zod';
import { positionIn } from '../../assets/galleries/membership.ts';
import { publicMetadataOf, type Released } from '../../assets/release/released.ts';
import { metadataSchema } from '../../platform/metadata-schema.ts';

export const gallerySchema = z.object({
  key: z.string(),
  items: z.array(
    z.object({
      id: z.string(),
      position: z.number().nullable().describe("The asset's own, so there may be gaps"),
      url: z.string().describe("From /media on, with this request's parameters"),
      type: z.string().describe('Of the original, as are the width and the height'),
      width: z.number().nullable(),
      height: z.number().nullable(),
      metadata: metadataSchema.describe('The `publicFields`'),
    }),
  ),
});
export type Gallery = z.output<typeof gallerySchema>;

export function itemOf(asset: Released, url: string, fields: string[]): Gallery['items'][number] {
  const { assetId: id, type, width, height } = asset;
  const position = positionIn(asset.metadata);
  return { id, position, url, type, width, height, metadata: publicMetadataOf(asset, fields) };
}
