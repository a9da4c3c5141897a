import type { ExifToolPool, Tags } from '../embedded/exiftool-pool.ts';
import { NotCleanError } from './carrier.ts';

/** The tags that hold coordinates, in EXIF, XMP, QuickTime and makers' own formats. DJI misspells one. */
export const COORDINATE_TAGS = [
  '*Latitude',
  '*Longitude',
  '*Longtitude',
  'GPSCoordinates',
  'LocationInformation',
];

/** A tag such as `Location` holds either the name of a place or a pair of numbers. */
const PAIR_OF_DEGREES = /\d\.\d{3,}°?\s?[NS]?[\s,;]*[+\s,;-]\d{1,3}\.\d{3}/;

/**
 * The warnings that say that ExifTool skipped a part. Its others are about a single odd value, and
 * many cameras' files cause them.
 */
const SKIPPED_A_PART =
  /format error|corrupt|truncated|^(bad|invalid|suspicious) .*(directory|header|atom|box|chunk|segment)|^(error|can't|install|unsupported|ignored|skipp)|processing (aborted|stopped)/i;

/** The search of the bytes reads every part of these, and ExifTool only some. */
const FULLY_SEARCHED = /^application\/(pdf|postscript|eps)$/;

export interface Objection {
  error: NotCleanError;
  /** The tags that hold a position, each as `Group:Name`. */
  tags: string[];
}

/** Returns why ExifTool cannot call the file clean, if it cannot. */
export async function objectionTo(
  tool: ExifToolPool,
  { file, type }: { file: string; type: string },
  signal?: AbortSignal,
): Promise<Objection | undefined> {
  const wanted = [...COORDINATE_TAGS, '*Location*', 'Warning', 'Error'].map((tag) => `-${tag}`);
  // Family 4 numbers the tags of one name, of which JSON would otherwise hold only the first.
  const read = (...args: string[]): Promise<Tags> =>
    tool.read(file, [...args, '-a', '-m', '-n', '-G1:4', ...wanted], signal);
  // `-ee` also looks in appended pictures, and in a video's track of positions.
  const found = await read('-ee');
  const positions = Object.entries(found).filter(isPosition);
  const tags = [...new Set(positions.map(([name]) => name.replace(/:Copy\d+/, '')))];
  if (tags.length > 0) return { error: NotCleanError.unremovable(`in ${tags[0]}`), tags };

  let skipped = FULLY_SEARCHED.test(type) ? undefined : skippedIn(found);
  // A JPEG's metadata comes before its pixels, so it is whole in a file that is only cut short.
  if (skipped && type === 'image/jpeg') skipped = skippedIn(await read('-fast'));
  if (!skipped) return undefined;
  return { error: NotCleanError.unreadable(`ExifTool says "${skipped}"`), tags };
}

function isPosition([name, value]: [string, unknown]): boolean {
  if (/(itude|Coordinates|LocationInformation)$/i.test(name)) return /[1-9]/.test(String(value));
  // Cameras also name the places of focus points and faces in the frame.
  const isPlace = /:(\w*(Recording|Composition|Quicktime|GPS))?(Sub-?)?Location(ISO6709)?(-\w+)?$/i;
  return isPlace.test(name) && PAIR_OF_DEGREES.test(String(value));
}

function skippedIn(tags: Tags): string | undefined {
  const messages = Object.entries(tags).filter(([name]) => /^ExifTool:/.test(name));
  const skipped = messages.find(([name, message]) =>
    name.endsWith('Error')
      ? // A format that ExifTool does not know has no tags of its own to miss.
        !/^(Unknown file type|File is empty|.* file is .*|First .* of file is .*)/.test(
          String(message),
        )
      : SKIPPED_A_PART.test(String(message)),
  );
  return skipped && String(skipped[1]);
}
