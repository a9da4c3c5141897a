import { stat } from 'node:fs/promises';
import type { Metadata } from '../../metadata/metadata.ts';
import { ExifToolPool, UnreadableMetadataError } from './exiftool-pool.ts';
import { fieldsOf, WANTED_TAGS } from './fields.ts';
import { countTiffPages, PAGE_TAGS } from './tiff-pages.ts';
import { MAX_TEXT_LENGTH } from './values.ts';

export interface Embedded {
  embedded: Metadata;
  properties: Metadata;
  warnings: string[];
}

/** `application/rdf+xml` is an XMP sidecar. */
const CARRIES_METADATA =
  /^(image|video|audio)\/|^application\/(pdf|postscript|eps|x-indesign|rdf\+xml)$/;

/** ExifTool holds an XML file in memory whole. */
const MAX_XML_MEGABYTES = 50;

const ARGUMENTS = [
  '-G1',
  // Plain JSON would turn a title of 1.10 into the number 1.1.
  ...['-api', 'StructFormat=JSONQ'],
  // Cuts a huge value before it reaches the worker. A character takes up to four bytes.
  ...['-api', `Filter=$_ = substr($_, 0, ${4 * MAX_TEXT_LENGTH})`],
  ...[...WANTED_TAGS, ...PAGE_TAGS].map((tag) => `-${tag}`),
];

/** Reads the EXIF, IPTC and XMP in a file, or in an XMP sidecar. */
export class EmbeddedReader {
  readonly #exifTool: ExifToolPool;

  constructor(options: { timeout: number; parallelism: number }) {
    this.#exifTool = new ExifToolPool(options);
  }

  async read(file: string, type: string, signal?: AbortSignal): Promise<Embedded> {
    if (!CARRIES_METADATA.test(type)) return { embedded: {}, properties: {}, warnings: [] };
    if (type.endsWith('+xml') && (await stat(file)).size > MAX_XML_MEGABYTES * 2 ** 20) {
      return unread(`the limit for an XML file is ${MAX_XML_MEGABYTES} MB`);
    }

    // -fast2 skips maker notes, but also whatever follows the pixels of a PNG or a video.
    const speed = type === 'image/jpeg' ? '-fast2' : '-fast';
    try {
      const tags = await this.#exifTool.read(file, [speed, ...ARGUMENTS], signal);
      const { embedded, properties } = fieldsOf(tags);
      const pages = type === 'image/tiff' ? countTiffPages(tags) : 0;
      if (pages > 1) properties.pages = pages;
      return { embedded, properties, warnings: [] };
    } catch (error) {
      if (!(error instanceof UnreadableMetadataError)) throw error;
      return unread('ExifTool crashed or ran past media.timeout, twice. The file may be damaged');
    }
  }

  close(): Promise<void> {
    return this.#exifTool.close();
  }
}

function unread(why: string): Embedded {
  return { embedded: {}, properties: {}, warnings: [`Embedded metadata was not read: ${why}.`] };
}
