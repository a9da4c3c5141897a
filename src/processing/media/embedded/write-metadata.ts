import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { fieldValue, textsOf, type Metadata } from '../../../platform/metadata.ts';
import { forLaterReading } from '../../../platform/streams.ts';
import { applyPatches, withBytesOf, type Patch } from './bytes.ts';
import type { ExifToolPool } from './exiftool-pool.ts';
import { withPlainBoxes } from './jpeg-xl-boxes.ts';
import { emptied, pngChunks } from './png-chunks.ts';

const XMP_TAGS: Record<string, string> = {
  title: 'XMP-dc:Title',
  headline: 'XMP-photoshop:Headline',
  description: 'XMP-dc:Description',
  altText: 'XMP-iptcCore:AltTextAccessibility',
  creator: 'XMP-dc:Creator',
  copyright: 'XMP-dc:Rights',
  credit: 'XMP-photoshop:Credit',
  usageTerms: 'XMP-xmpRights:UsageTerms',
  peopleShown: 'XMP-iptcExt:PersonInImage',
  modelRelease: 'XMP-plus:ModelReleaseStatus',
  modelReleaseIds: 'XMP-plus:ModelReleaseID',
  propertyRelease: 'XMP-plus:PropertyReleaseStatus',
  propertyReleaseIds: 'XMP-plus:PropertyReleaseID',
  licenseEndDate: 'XMP-plus:LicenseEndDate',
  instructions: 'XMP-photoshop:Instructions',
  keywords: 'XMP-dc:Subject',
  keywordPaths: 'XMP-lr:HierarchicalSubject',
  rating: 'XMP-xmp:Rating',
  takenAt: 'XMP-photoshop:DateCreated',
  location: 'XMP-iptcCore:Location',
  city: 'XMP-photoshop:City',
  state: 'XMP-photoshop:State',
  country: 'XMP-photoshop:Country',
};
const LISTS = /^(creator|keywords|keywordPaths|peopleShown|\w+Ids)$/;

/** The types whose metadata ExifTool can both remove and write. */
export const WRITABLE =
  /^(image\/(jpeg|a?png|webp|gif|tiff|avif|hei[cf]|jxl|vnd\.adobe\.photoshop)|video\/(mp4|quicktime))$/;

/** Removes all metadata, except what says how the picture is to be shown or printed. */
export const REMOVE_ALL = [
  '-all=',
  '--icc_profile:all',
  '--jfif:all',
  '--png-phys:all',
  '-CommonIFD0=',
];

/** ExifTool's arguments for writing those of these fields that XMP has a place for. */
export function xmpArguments(metadata: Metadata): string[] {
  const assignments = Object.entries(XMP_TAGS).flatMap(([field, tag]) => {
    const texts = textsOf(fieldValue(metadata, field));
    const values = LISTS.test(field) ? texts : textsOf(texts.join(', '));
    return values.map(
      (text) => `-${tag}=${escaped(field === 'keywordPaths' ? text.replaceAll(' > ', '|') : text)}`,
    );
  });
  return assignments.length > 0 ? ['-E', ...assignments, '-XMP-x:XMPToolkit='] : [];
}

/** ExifTool reads one argument from each line, so anything but plain text goes as an HTML entity. */
function escaped(text: string): string {
  return text
    .replace(/(?![\t\n])\p{Cc}|\p{Cs}/gu, '')
    .replace(/[^\w .,:+|-]/gu, (character) => `&#${character.codePointAt(0)};`);
}

/** The fields that a rendition carries when it leaves. */
export function rightsIn(metadata: Metadata): Metadata {
  const entries = ['copyright', 'creator', 'credit'].map(
    (field) => [field, textsOf(fieldValue(metadata, field))] as const,
  );
  return Object.fromEntries(entries.filter(([, texts]) => texts.length > 0));
}

/**
 * The other tags that readers would prefer to a field's XMP, or show beside it. A name with no group
 * stands for that tag in EXIF, XMP, PNG and QuickTime alike.
 */
const TWINS: Record<string, string[]> = {
  title: ['Title', 'IPTC:ObjectName', 'EXIF:XPTitle', 'ImageTitle', 'QuickTime:DisplayName'],
  headline: ['Headline'],
  description: [
    ...['Description', 'ImageDescription', 'IPTC:Caption-Abstract', 'EXIF:XPSubject'],
    'QuickTime:LongDescription',
  ],
  creator: ['Artist', 'Author', 'IPTC:By-line', 'EXIF:XPAuthor', 'EXIF:Photographer'],
  copyright: [
    'Copyright',
    'IPTC:CopyrightNotice',
    'XMP-xmpRights:Owner',
    'XMP-plus:CopyrightOwner',
  ],
  credit: ['Credit'],
  keywords: ['Keywords', 'EXIF:XPKeywords', 'QuickTime:Keyword'],
  instructions: ['IPTC:SpecialInstructions'],
  location: ['IPTC:Sub-location'],
  city: ['IPTC:City'],
  state: ['IPTC:Province-State'],
  country: ['IPTC:Country-PrimaryLocationName'],
};

/** Most viewers and players show a format's own tags, and not its XMP. */
const OWN_TAGS: [RegExp, Record<string, string>][] = [
  [
    /png$/,
    {
      title: 'PNG:Title',
      description: 'PNG:Description',
      creator: 'PNG:Author',
      copyright: 'PNG:Copyright',
    },
  ],
  [
    /^video\//,
    {
      title: 'ItemList:Title',
      description: 'ItemList:Description',
      creator: 'ItemList:Artist',
      copyright: 'ItemList:Copyright',
    },
  ],
];

/** Writes `copy`, in which `metadata` replaces whatever the file says about these fields. */
export async function copyWithFields(
  tool: ExifToolPool,
  { file, type }: { file: string; type: string },
  copy: string,
  { fields, metadata }: { fields: string[]; metadata: Metadata },
): Promise<void> {
  const replaced = Object.entries(XMP_TAGS).filter(([field]) =>
    fields.some((each) => each.toLowerCase() === field.toLowerCase()),
  );
  const old = replaced.flatMap(([field, tag]) => [tag, ...(TWINS[field] ?? [])]);
  const [, own = {}] = OWN_TAGS.find(([types]) => types.test(type)) ?? [];
  const assignments = Object.entries(own).flatMap(([field, tag]) =>
    textsOf(textsOf(fieldValue(metadata, field)).join(', ')).map(
      (text) => `-${tag}=${escaped(text)}`,
    ),
  );

  let source = await withPlainBoxes(file, `${copy}-plain`);
  if (type.endsWith('png')) source = await withoutText(source, `${copy}-bare`, old);
  // A tag in another language has a name of its own, such as `Copyright-fra`.
  const present = await tool.read(source, ['-a', '-G1', ...old.map((tag) => `-${tag}-*`)]);
  const translations = Object.keys(present).filter((tag) => /^[\w-]+:\w+-[\w-]+$/.test(tag));
  await tool.copyChanged(source, copy, [
    ...[...old, ...translations].map((tag) => `-${tag}=`),
    // A maker's tag cannot be deleted, only left blank.
    ...old.filter((tag) => !tag.includes(':')).map((tag) => `-MakerNotes:${tag}^=`),
    ...assignments,
    ...xmpArguments(metadata),
  ]);
}

/** ExifTool cannot delete a PNG's text under a name that it does not know, such as `exif:Artist`. */
async function withoutText(file: string, copy: string, tags: string[]): Promise<string> {
  const nameOf = (tag: string): string => tag.replace(/.*:/, '').toLowerCase();
  const names = tags.map(nameOf);
  const patches: Patch[] = [];
  await withBytesOf(file, async (bytes) => {
    for await (const chunk of pngChunks(bytes))
      if (chunk.keyword?.includes(':') && names.includes(nameOf(chunk.keyword)))
        patches.push(emptied(chunk));
  });
  if (patches.length === 0) return file;
  await writeFile(copy, forLaterReading(createReadStream(file)));
  await applyPatches(copy, patches);
  return copy;
}
