import { readTags, sizeIn } from '../programs/read-tags.ts';
import { swapSides, type DecodeLimits, type Source } from './decoder.ts';
import { drawingFromPreview, isSideways, previewsIn } from './embedded-preview.ts';

const SIZE_TAGS = ['DefaultCropSize', 'FullImageSize', 'Olympus:Crop*', 'ImageSize'];
const PREVIEW_TAGS = [
  ...['JpgFromRaw', 'JpgFromRaw2', 'PreviewImage', 'OtherImage', 'ThumbnailImage'],
  ...['PreviewTIFF', 'ThumbnailTIFF'],
];

/** The values of `PhotometricInterpretation` for a sensor's data: as it was read, and made linear. */
const UNDEVELOPED = [32803, 34892];

export async function open(file: string, limits: DecodeLimits): Promise<Source> {
  const tags = await readTags(file, [...SIZE_TAGS, 'Orientation', 'PreviewJXLLength']);
  // The sensor has margins that are not part of the picture. DNG, Sony and Olympus files give the
  // cropped size.
  const stored =
    sizeIn(tags.DefaultCropSize) ??
    sizeIn(tags.FullImageSize) ??
    sizeIn(tags.CropWidth, tags.CropHeight) ??
    sizeIn(tags.ImageSize);
  if (!stored) throw new Error('it does not give its size');

  const orientation = Number(tags.Orientation ?? 1);
  // Without a file extension, ExifTool may give several previews the same name. These options keep
  // them all.
  const names = [...PREVIEW_TAGS, ...(tags.PreviewJXLLength ? await jpegXlPreviewsIn(file) : [])];
  const previews = await readTags(file, names, ['-duplicates', '-G4']);
  const remedy = 'Upload a JPEG made from it.';
  return {
    ...(isSideways(orientation) ? swapSides(stored) : stored),
    properties: { colorSpace: 'RGB', hasAlpha: false },
    isVector: false,
    ...(await drawingFromPreview(previewsIn(previews), { ...stored, orientation }, limits, remedy)),
  };
}

/** ExifTool calls every JPEG XL in a DNG a preview, also the one that holds the sensor's data. */
async function jpegXlPreviewsIn(file: string): Promise<string[]> {
  const kinds = await readTags(file, ['PhotometricInterpretation'], ['-duplicates', '-G1']);
  return Object.entries(kinds)
    .filter(([, kind]) => typeof kind === 'number' && !UNDEVELOPED.includes(kind))
    .map(([tag]) => tag.replace(/:.*/, ':PreviewJXL'));
}
