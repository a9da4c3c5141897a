import type { Json, Metadata } from '../../../platform/metadata.ts';
import type { Tags } from './exiftool-pool.ts';
import {
  date,
  delimitedList,
  first,
  list,
  numberWithin,
  paths,
  text,
  utcDate,
  type OnCut,
} from './values.ts';

type Read = (value: unknown, onCut: OnCut) => Json | undefined;

/**
 * The tags that a field is read from, in order of preference, by ExifTool's family 1 group and
 * name. The MWG group applies the Metadata Working Group's precedence among EXIF, IPTC and XMP. A
 * final `*` stands for any language, and a final `#` asks for the raw number. The
 * Office group holds a document's core properties, which its decoder reads.
 */
type Sources = [tag: string, read: Read][];

function from(read: Read, ...tags: string[]): Sources {
  return tags.map((tag) => [tag, read]);
}

const positive = numberWithin(Number.MIN_VALUE, 1e8);

const EMBEDDED: Record<string, Sources> = {
  title: from(
    text,
    'XMP-dc:Title',
    'XMP-dc:Title-*',
    'IPTC:ObjectName',
    'IFD0:XPTitle',
    'PDF:Title',
    'PNG:Title',
    'SVG:Title',
    'ItemList:Title',
    'Keys:Title',
    'UserData:Title',
    'Office:title',
  ),
  headline: from(text, 'XMP-photoshop:Headline', 'IPTC:Headline'),
  description: from(
    text,
    'MWG:Description',
    'XMP-dc:Description-*',
    'PDF:Subject',
    'PNG:Description',
    'SVG:Desc',
    'ItemList:Description',
    'Keys:Description',
    'UserData:Description',
    'Office:description',
    'Office:subject',
  ),
  altText: from(text, 'XMP-iptcCore:AltTextAccessibility'),
  creator: [
    ...from(list, 'MWG:Creator', 'PNG:Author', 'ItemList:Artist', 'Keys:Artist', 'UserData:Artist'),
    ...from(delimitedList, 'IFD0:XPAuthor', 'PDF:Author', 'Office:creator'),
  ],
  copyright: from(
    text,
    'MWG:Copyright',
    'XMP-dc:Rights-*',
    'PNG:Copyright',
    'ItemList:Copyright',
    'Keys:Copyright',
    'UserData:Copyright',
  ),
  credit: from(text, 'XMP-photoshop:Credit', 'IPTC:Credit'),
  usageTerms: from(text, 'XMP-xmpRights:UsageTerms'),
  peopleShown: from(list, 'XMP-iptcExt:PersonInImage', 'XMP-iptcExt:PersonInImageName'),
  modelRelease: from(text, 'XMP-plus:ModelReleaseStatus'),
  modelReleaseIds: from(list, 'XMP-plus:ModelReleaseID'),
  propertyRelease: from(text, 'XMP-plus:PropertyReleaseStatus'),
  propertyReleaseIds: from(list, 'XMP-plus:PropertyReleaseID'),
  licenseEndDate: from(date, 'XMP-plus:LicenseEndDate'),
  instructions: from(text, 'XMP-photoshop:Instructions', 'IPTC:SpecialInstructions'),
  keywords: [
    ...from(list, 'MWG:Keywords'),
    ...from(delimitedList, 'IFD0:XPKeywords', 'PDF:Keywords', 'Office:keywords'),
  ],
  keywordPaths: from(paths, 'XMP-lr:HierarchicalSubject'),
  rating: from(numberWithin(-1, 5), 'XMP-xmp:Rating#'),
  // The other tags are fallbacks. MWG accepts the 0000:00:00 of a camera whose clock was never set,
  // and looks no further.
  takenAt: [
    ...from(
      date,
      'MWG:DateTimeOriginal',
      'XMP-photoshop:DateCreated',
      'XMP-exif:DateTimeOriginal',
      'Keys:CreationDate',
      'UserData:DateTimeOriginal',
    ),
    ...from(utcDate, 'QuickTime:CreateDate'),
  ],
  location: from(first, 'MWG:Location'),
  city: from(first, 'MWG:City'),
  state: from(first, 'MWG:State'),
  country: from(first, 'MWG:Country'),
  latitude: from(numberWithin(-90, 90), 'Composite:GPSLatitude#', 'XMP-exif:GPSLatitude#'),
  longitude: from(numberWithin(-180, 180), 'Composite:GPSLongitude#', 'XMP-exif:GPSLongitude#'),
  cameraMake: from(text, 'IFD0:Make', 'XMP-tiff:Make', 'Keys:Make'),
  cameraModel: from(text, 'IFD0:Model', 'XMP-tiff:Model', 'Keys:Model'),
  lens: from(text, 'ExifIFD:LensModel', 'XMP-exifEX:LensModel', 'XMP-aux:Lens'),
  iso: from(positive, 'ExifIFD:ISO#', 'XMP-exif:ISO#'),
  fNumber: from(positive, 'ExifIFD:FNumber#', 'XMP-exif:FNumber#'),
  exposureTime: from(positive, 'ExifIFD:ExposureTime#', 'XMP-exif:ExposureTime#'),
  focalLength: from(positive, 'ExifIFD:FocalLength#', 'XMP-exif:FocalLength#'),
};

/** Facts about the content that sharp does not report. */
const PROPERTIES: Record<string, Sources> = {
  colorProfile: from(text, 'ICC_Profile:ProfileDescription'),
  frames: from(positive, 'PNG:AnimationFrames#'),
};

export const WANTED_TAGS = [...Object.values(EMBEDDED), ...Object.values(PROPERTIES)]
  .flat()
  .map(([tag]) => tag)
  .filter((tag) => !tag.startsWith('Office:'));

export interface Embedded {
  embedded: Metadata;
  properties: Metadata;
  warnings: string[];
}

export function fieldsOf(tags: Tags): Embedded {
  const warnings: string[] = [];
  const { latitude, longitude, ...embedded } = pick(EMBEDDED, tags, warnings);
  // A camera without a GPS fix writes 0, 0.
  if (latitude !== undefined && longitude !== undefined && (latitude !== 0 || longitude !== 0)) {
    Object.assign(embedded, { latitude, longitude });
  }
  return { embedded, properties: pick(PROPERTIES, tags, warnings), warnings };
}

export function isCoordinate(field: string): boolean {
  return /^(latitude|longitude)$/i.test(field);
}

/** The fields, apart from those that hold a file's GPS position. */
export function withoutCoordinates<Value>(fields: Record<string, Value>): Record<string, Value> {
  return Object.fromEntries(Object.entries(fields).filter(([field]) => !isCoordinate(field)));
}

/** What a field would hold if a file's tag had this value. */
export function asEmbedded(field: string, value: unknown): Json | undefined {
  return EMBEDDED[field]?.[0]?.[1](value, () => {});
}

function pick(fields: Record<string, Sources>, tags: Tags, warnings: string[]): Metadata {
  const found: Metadata = {};
  for (const [field, sources] of Object.entries(fields)) {
    for (const [tag, read] of sources) {
      const value = read(valueOf(tag, tags), () => {
        const warning = `The field ${field} is too long, so only its start was kept.`;
        if (!warnings.includes(warning)) warnings.push(warning);
      });
      if (value === undefined) continue;
      found[field] = value;
      break;
    }
  }
  return found;
}

function valueOf(tag: string, tags: Tags): unknown {
  const name = tag.replace(/[*#]$/, '');
  if (!tag.endsWith('*')) return tags[name];
  return Object.entries(tags).find(([key]) => key.startsWith(name))?.[1];
}
