import { bytesOf, matchesIn, patched, type Bytes, type Patch } from '../embedded/bytes.ts';
import { NotCleanError, type Carrier, type Search } from './carrier.ts';
import { attachedZipMember } from './carriers/attached-zip.ts';
import { ascii85, base64, hexadecimal } from './carriers/encoded.ts';
import { exif } from './carriers/exif.ts';
import { pdfStream } from './carriers/pdf-stream.ts';
import { png } from './carriers/png.ts';
import { coordinatesAsText, goProFixes, matroskaElement, quickTimeBox } from './carriers/video.ts';
import { xmp } from './carriers/xmp.ts';

const IN_ANY_FILE = [
  ...[exif, xmp, png, quickTimeBox, matroskaElement, goProFixes],
  ...[base64, hexadecimal, ascii85, pdfStream, attachedZipMember],
];

const DEEPEST = 8;

/** Bounds the work on one file, whose parts may expand without end or contain each other. */
export class Allowance {
  readonly signal: AbortSignal | undefined;
  #bytes: number;

  constructor(fileSize: number, signal?: AbortSignal) {
    this.#bytes = 2 ** 32 + 20 * fileSize;
    this.signal = signal;
  }

  spend(bytes: number, depth: number): void {
    this.signal?.throwIfAborted();
    this.#bytes -= bytes;
    if (this.#bytes < 0 || depth > DEEPEST)
      throw NotCleanError.unreadable('its parts expand too far, or are nested too deeply');
  }
}

export interface Found {
  /** They remove every position that was found. */
  patches: Patch[];
  /** Where a video starts inside the file, as in a motion photo. */
  clips: number[];
}

/**
 * Reads every byte once, and finds positions by their signatures, whatever format surrounds them.
 * So it finds those in pictures and clips inside the file, where ExifTool does not look.
 */
export async function searchBytes(
  source: Bytes,
  type: string,
  allowance: Allowance,
  depth = 0,
): Promise<Found> {
  // In a document, coordinates are part of the text.
  const carriers = /^(audio|video)\//.test(type)
    ? [...IN_ANY_FILE, coordinatesAsText]
    : IN_ANY_FILE;
  const bytes: Bytes = {
    size: source.size,
    async read(at, length) {
      const data = await source.read(at, length);
      allowance.spend(Math.max(data.length, 256), depth);
      return data;
    },
  };
  const search: Search = {
    bytes,
    async within(part) {
      const { patches } = await searchBytes(bytesOf(part), type, allowance, depth + 1);
      return patches.length > 0 ? patched(part, patches) : undefined;
    },
  };

  const found: Found = { patches: [], clips: [] };
  let searched = 0;
  for await (const { at, match } of matchesIn(bytes, anySignatureOf(carriers))) {
    if (at < searched) continue;
    const carrier = carriers.find((_, index) => match[index + 1] !== undefined);
    if (!carrier && at > 4) found.clips.push(at - 4);
    const finding = await carrier?.inspect(search, at, match[0]);
    for (const patch of finding?.patches ?? []) found.patches.push(patch);
    searched = finding?.end ?? searched;
  }
  return found;
}

function anySignatureOf(carriers: Carrier[]): RegExp {
  return new RegExp(
    [...carriers.map(({ signature }) => `(${signature.source})`), 'ftyp'].join('|'),
  );
}
