import { fieldValue, textsOf, type Metadata } from '../../platform/metadata.ts';
import { numberIn } from '../../platform/ranges.ts';
import { LONGEST_META_VALUE } from '../indexing/facets.ts';
import { sortableName } from '../indexing/sort-keys.ts';
import type { GalleryRules } from './config.ts';

/** A field that more assets share, such as a brand, would make every request a long one. */
export const LARGEST_GALLERY = 500;

/** The keys of the galleries that an asset with this metadata is in while it is public. */
export function galleryKeysOf({ galleries }: GalleryRules, metadata: Metadata = {}): string[] {
  if (!galleries) return [];
  const values = textsOf(fieldValue(metadata, galleries.by));
  // Half a character, as cutting a text can leave, fits neither an address nor the catalog.
  const keys = values.filter((key) => key.length <= LONGEST_META_VALUE && !/\p{Cs}/u.test(key));
  return [...new Set(keys.map((key) => key.normalize()))];
}

/** A feed numbers a record's URLs in `urlPosition` if the record has a `position` of its own. */
export function positionIn(metadata: Metadata): number | null {
  return (
    numberIn(fieldValue(metadata, 'urlPosition')) ??
    numberIn(fieldValue(metadata, 'position')) ??
    null
  );
}

/** Assets with no position come last. Those with the same one go by name, and then by age. */
export function inGalleryOrder<
  Member extends { assetId: string; name: string; metadata: Metadata },
>(members: Member[]): Member[] {
  return members
    .map((member) => ({
      member,
      position: positionIn(member.metadata) ?? Number.MAX_VALUE,
      tie: `${sortableName(member.name)}\0${member.assetId}`,
    }))
    .sort((one, other) => one.position - other.position || (one.tie < other.tie ? -1 : 1))
    .map(({ member }) => member);
}
