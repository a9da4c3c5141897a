import type { Metadata } from '../../../platform/metadata.ts';
import type { Samples } from '../color/as-tiff.ts';
import { binaryOf, readTags, sizeIn } from '../programs/read-tags.ts';
import type { DecodeLimits, Source } from './decoder.ts';
import { drawingFromPreview, onlyThumbnail, previewsIn } from './embedded-preview.ts';
import { findComposite, readComposite } from './photoshop-composite.ts';
import { pixelsFrom } from './pixels.ts';

const TAGS = [
  ...['Photoshop:ImageWidth', 'Photoshop:ImageHeight', 'Photoshop:ColorMode'],
  ...['HasRealMergedData', 'ICC_Profile', 'PhotoshopThumbnail'],
];

/** By Photoshop's number for the mode. Bitmap and duotone are gray, and indexed is RGB. */
const COLOR_SPACES: Record<number, Samples['space']> = {
  0: 'Gray',
  1: 'Gray',
  2: 'RGB',
  3: 'RGB',
  4: 'CMYK',
  8: 'Gray',
  9: 'Lab',
};
const INDEXED = 2;

/** Up to five channels, held once as they are read and once as they are converted. */
const BYTES_PER_PIXEL = 15;

/** Draws the composite that the file holds, or else the small thumbnail that Photoshop saved. */
export async function open(file: string, limits: DecodeLimits): Promise<Source> {
  const { ICC_Profile: profile, ...tags } = await readTags(file, TAGS);
  const size = sizeIn(tags.ImageWidth, tags.ImageHeight);
  if (!size) throw new Error('it does not give its size');

  const space = COLOR_SPACES[Number(tags.ColorMode)];
  const properties: Metadata = space ? { colorSpace: space } : {};
  const facts = { ...size, properties, isVector: false };
  // Without "Maximize Compatibility", Photoshop saves a blank composite.
  const isReadable = space && tags.ColorMode !== INDEXED && tags.HasRealMergedData !== 0;
  const composite = isReadable ? await findComposite(file) : undefined;
  const memory = size.width * size.height * BYTES_PER_PIXEL;
  const isWithinLimits =
    memory <= limits.maxDecodeMemory && size.width * size.height <= limits.maxMegapixels * 1e6;
  const samples =
    space && composite && isWithinLimits && (await readComposite(file, composite, space));
  if (samples) {
    return {
      ...facts,
      properties: { ...facts.properties, hasAlpha: composite.hasAlpha },
      draw: (wanted) => pixelsFrom({ ...samples, profile: binaryOf(profile) }, wanted),
    };
  }

  const remedy = !composite
    ? 'Save it again with Maximize Compatibility, as 8-bit or 16-bit RGB, grayscale, CMYK or Lab.'
    : isWithinLimits
      ? 'The file is damaged. Save it again.'
      : 'Upload a smaller copy, or raise media.maxDecodeMemory.';
  // Photoshop rotates the pixels themselves, so any orientation left in the EXIF is ignored.
  const picture = { ...size, orientation: 1 };
  const thumbnail = await drawingFromPreview(previewsIn(tags), picture, limits, remedy);
  return {
    ...facts,
    ...thumbnail,
    async draw(wanted, warn) {
      const pixels = await thumbnail.draw(wanted, warn);
      warn(onlyThumbnail(remedy));
      return pixels;
    },
  };
}
