import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Metadata } from '../../../platform/metadata.ts';
import { declaredEncoding, decodingArguments, IPTC_TAGS, withIptc } from './character-sets.ts';
import { ExifToolPool, UnreadableMetadataError, type Tags } from './exiftool-pool.ts';
import { withExtras, OWN_TAG } from './exported-sidecar.ts';
import { fieldsOf, WANTED_TAGS, type Embedded } from './fields.ts';
import { withPlainBoxes } from './jpeg-xl-boxes.ts';
import { countTiffPages, PAGE_TAGS } from './tiff-pages.ts';
import { first } from './values.ts';

export interface Sidecar {
  metadata: Metadata;
  /** The terms that the asset had when Millrace exported it. */
  terms?: string[];
  /** The tags that people had added and removed by then. */
  tagEdits?: { added: string[]; removed: string[] } | null;
  warnings: string[];
}

interface Reading {
  tags: Tags;
  failure?: string;
}

const SIDECAR = 'application/rdf+xml';

export const CARRIES_METADATA =
  /^(image|video|audio)\/|^application\/(pdf|postscript|eps|x-indesign|rdf\+xml)$/;

/** ExifTool holds an XML file in memory whole. */
const MAX_XML_MEGABYTES = 50;

/** Plain JSON would turn a title of 1.10 into the number 1.1. */
const FORMAT = ['-G1', '-api', 'StructFormat=JSONQ', '-use', 'MWG'];

const ARGUMENTS = [
  ...decodingArguments(),
  ...[...WANTED_TAGS, ...PAGE_TAGS, IPTC_TAGS].map((tag) => `-${tag}`),
];

const SIDECAR_ARGUMENTS = [
  ...['-File:FileType', '-XMP:all', '-ExifTool:Warning'],
  // ExifTool reports only its first warning, so suppress harmless ones that would hide a format
  // error.
  ...['-api', 'NoWarning=^(?!.*format error)'],
];

/** Reads the EXIF, IPTC and XMP in a file, or in an XMP sidecar. */
export class EmbeddedReader {
  readonly #exifTool: ExifToolPool;

  constructor(options: { timeout: number; parallelism: number }) {
    this.#exifTool = new ExifToolPool(options);
  }

  async read(file: string, type: string, signal?: AbortSignal): Promise<Embedded> {
    if (!CARRIES_METADATA.test(type)) return { embedded: {}, properties: {}, warnings: [] };
    const { tags, failure } = await (type === 'image/jxl'
      ? this.#tagsOfJpegXl(file, signal)
      : this.#tagsOf(file, type, signal));
    const { embedded, properties, warnings } = fieldsOf(tags);
    const pages = type === 'image/tiff' ? countTiffPages(tags) : 0;
    if (pages > 1) properties.pages = pages;
    if (failure) warnings.push(`Embedded metadata was not read: ${failure}.`);
    return { embedded, properties, warnings };
  }

  async readSidecar(file: string, signal?: AbortSignal): Promise<Sidecar> {
    const { tags, failure } = await this.#tagsOf(file, SIDECAR, signal);
    if (failure) return { metadata: {}, warnings: [`The sidecar was not read: ${failure}.`] };

    const remedy = 'Save it again from the program that made it.';
    const hasProperties = Object.keys(tags).some((tag) => tag.startsWith('XMP-'));
    const damage = first(tags['ExifTool:Warning']);
    if (tags['File:FileType'] !== 'XMP' || !(hasProperties || damage)) {
      return { metadata: {}, warnings: [`The sidecar was not read: it holds no XMP. ${remedy}`] };
    }
    const { embedded, warnings } = fieldsOf(tags);
    if (damage)
      warnings.push(`The sidecar is damaged, so fields may be missing: ${damage}. ${remedy}`);
    return { ...withExtras(embedded, tags[OWN_TAG]), warnings };
  }

  close(): Promise<void> {
    return this.#exifTool.close();
  }

  async #tagsOfJpegXl(file: string, signal?: AbortSignal): Promise<Reading> {
    const folder = await mkdtemp(path.join(tmpdir(), 'millrace-jxl-'));
    try {
      const plain = await withPlainBoxes(file, path.join(folder, 'plain'));
      return await this.#tagsOf(plain, 'image/jxl', signal);
    } catch (error) {
      if (!(error instanceof UnreadableMetadataError)) throw error;
      return { tags: {}, failure: error.message };
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  async #tagsOf(file: string, type: string, signal?: AbortSignal): Promise<Reading> {
    if (type.endsWith('+xml') && (await stat(file)).size > MAX_XML_MEGABYTES * 2 ** 20) {
      return { tags: {}, failure: `the limit for an XML file is ${MAX_XML_MEGABYTES} MB` };
    }

    // -fast2 skips maker notes, but also whatever follows the pixels of a PNG or a video.
    const speed = type === 'image/jpeg' ? '-fast2' : '-fast';
    const read = (...args: string[]): Promise<Tags> =>
      this.#exifTool.read(file, [speed, ...FORMAT, ...args], signal);
    try {
      const tags = await read(...ARGUMENTS, ...(type === SIDECAR ? SIDECAR_ARGUMENTS : []));
      const encoding = declaredEncoding(tags);
      if (!encoding) return { tags };
      return { tags: withIptc(tags, await read(...decodingArguments(encoding), `-${IPTC_TAGS}`)) };
    } catch (error) {
      if (!(error instanceof UnreadableMetadataError)) throw error;
      const failure = 'ExifTool crashed or ran past media.timeout, twice. The file may be damaged';
      return { tags: {}, failure };
    }
  }
}
