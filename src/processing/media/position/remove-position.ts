import { createReadStream } from 'node:fs';
import { mkdtemp, rename, rm, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { Refusal } from '../../../platform/errors.ts';
import { forLaterReading } from '../../../platform/streams.ts';
import { detectType } from '../detect-type.ts';
import { boxesOf } from '../embedded/boxes.ts';
import { CARRIES_METADATA } from '../embedded/embedded-reader.ts';
import { UnreadableMetadataError, type ExifToolPool } from '../embedded/exiftool-pool.ts';
import { withPlainBoxes } from '../embedded/jpeg-xl-boxes.ts';
import { WRITABLE } from '../embedded/write-metadata.ts';
import { cleanGzip, cleanZip, type Members } from './archives.ts';
import { COORDINATE_TAGS, objectionTo, type Objection } from './ask-exiftool.ts';
import { applyPatches, bytesOf, chunksOf, withBytesOf } from '../embedded/bytes.ts';
import { NotCleanError } from './carrier.ts';
import { decryptedPdf } from './encrypted-pdf.ts';
import { Allowance, searchBytes, type Found } from './search-bytes.ts';

interface TypedFile {
  file: string;
  type: string;
}

/** Archives that nothing here can unpack. */
const SEALED =
  /^application\/(x-(7z|rar)-compressed|x-(bzip2|xz|lzip|lz4|compress|arj|cab)|zstd|vnd\.ms-cab-compressed)$/;

/** Formats with checksums that overwriting would break, or with a layout that repacking would. */
const UNCHANGEABLE = /^\w+\/ogg$|^application\/x-indesign$|^model\/vnd\.usdz\+zip$/;

const DELETIONS = ['GPS:all', '*GPS*', ...COORDINATE_TAGS].map((tag) => `-${tag}=`);

/** What a phone appends to a photo, and everything that points to it. */
const APPENDED = [
  ...['Trailer:all', 'MPF:all', 'QuickTime:MotionPhotoVideo'],
  ...['XMP-GContainer:all', 'XMP-GCamera:all', 'XMP-hdrgm:all'],
].map((tag) => `-${tag}=`);

/** Writes the metadata afresh from what ExifTool could read of it. */
const REBUILD = ['-all=', '-tagsFromFile', '@', '-all:all', '-unsafe', '-icc_profile'];

/**
 * Writes `copy` with the same pixels and metadata as the file, but with no GPS position. Returns
 * false, and writes nothing, if the file is known to have none. Throws a `NotCleanError` if it has one
 * that cannot be removed, or if a part of it cannot be read.
 */
export async function copyWithoutPosition(
  tool: ExifToolPool,
  source: TypedFile,
  copy: string,
  signal?: AbortSignal,
): Promise<boolean> {
  const allowance = new Allowance((await stat(source.file)).size, signal);
  const folder = await mkdtemp(`${copy}-`);
  try {
    const cleaned = await new Cleaner(tool, folder, allowance).clean(source, 0);
    if (cleaned !== source.file) await rename(cleaned, copy);
    return cleaned !== source.file;
  } catch (error) {
    if (!(error instanceof UnreadableMetadataError)) throw error;
    // This may be a timeout on a busy machine, so it is no lasting verdict on the file.
    throw new Refusal('conflict', NotCleanError.unreadable(error.message).message, {
      cause: error,
    });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Each step returns the path of a changed copy in the folder, or else the path that it was given. */
class Cleaner {
  readonly #tool: ExifToolPool;
  readonly #folder: string;
  readonly #allowance: Allowance;
  #files = 0;

  constructor(tool: ExifToolPool, folder: string, allowance: Allowance) {
    this.#tool = tool;
    this.#folder = folder;
    this.#allowance = allowance;
  }

  async clean({ file, type }: TypedFile, depth: number): Promise<string> {
    if (SEALED.test(type)) throw NotCleanError.unreadable('only ZIP, tar and gzip are unpacked');
    const start = (await withBytesOf(file, (bytes) => bytes.read(0, 4))).toString('latin1');
    const cleanArchive =
      (start === 'PK\x03\x04' && cleanZip) || (start.startsWith('\x1f\x8b\x08') && cleanGzip);
    const cleaned = cleanArchive
      ? await cleanArchive(file, this.#newPath(), this.#members(depth + 1))
      : await this.#cleanSingle({ file, type }, depth);
    if (cleaned !== file && UNCHANGEABLE.test(type))
      throw NotCleanError.unremovable('in a format that cannot be changed safely');
    return cleaned;
  }

  async #cleanSingle({ file, type }: TypedFile, depth: number): Promise<string> {
    const plain = await withPlainBoxes(file, this.#newPath());
    const { patches, clips } = await this.#search({ file: plain, type }, depth);
    let overwritten = plain;
    if (patches.length > 0) {
      overwritten = await this.#save(forLaterReading(createReadStream(plain)));
      await applyPatches(overwritten, patches);
    }
    const objection = await this.#objectionTo({ file: overwritten, type }, clips);
    if (objection) return this.#rewrite({ file: overwritten, type }, objection, depth);
    return patches.length > 0 ? overwritten : file;
  }

  #search({ file, type }: TypedFile, depth: number): Promise<Found> {
    return withBytesOf(file, async (bytes) => {
      const decrypted = type === 'application/pdf' ? await decryptedPdf(bytes) : undefined;
      const searched = decrypted ? bytesOf(decrypted) : bytes;
      const found = await searchBytes(searched, type, this.#allowance, depth);
      if (!decrypted) return found;
      if (found.patches.length > 0) throw NotCleanError.unremovable('because it is encrypted');
      return { patches: [], clips: [] };
    });
  }

  /** ExifTool knows makers' own tags and tracks of positions, but reads a clip only as a file. */
  async #objectionTo({ file, type }: TypedFile, clips: number[]): Promise<Objection | undefined> {
    const { signal } = this.#allowance;
    // ExifTool holds an XML file in memory whole, and finds only XMP in it.
    const isAsked = CARRIES_METADATA.test(type) && !type.endsWith('+xml');
    let objection = isAsked ? await objectionTo(this.#tool, { file, type }, signal) : undefined;
    for (const start of clips) {
      const clip = objection ? undefined : await this.#saveClip(file, start);
      if (!clip) continue;
      objection = await objectionTo(this.#tool, { file: clip, type: 'video/mp4' }, signal);
      await rm(clip);
    }
    return objection;
  }

  /** Has ExifTool delete what overwriting did not reach. Each attempt gives up more of the file. */
  async #rewrite({ file, type }: TypedFile, objection: Objection, depth: number): Promise<string> {
    const deletions = [...DELETIONS, ...objection.tags.map((tag) => `-${tag}=`)];
    // ExifTool edits a PDF by appending to it, so the old values would still be in the file.
    const attempts = type === 'application/pdf' ? [] : [deletions];
    // A RAW file needs its makers' tags and its previews to be developed.
    if (type.startsWith('image/') && WRITABLE.test(type))
      attempts.push([...deletions, ...APPENDED], [...REBUILD, ...deletions, ...APPENDED]);

    for (const changes of attempts) {
      const copy = { file: this.#newPath(), type };
      try {
        await this.#tool.copyChanged(file, copy.file, changes, this.#allowance.signal);
      } catch (error) {
        if (error instanceof UnreadableMetadataError) continue;
        throw error;
      }
      const { patches, clips } = await this.#search(copy, depth);
      if (patches.length === 0 && !(await this.#objectionTo(copy, clips))) return copy.file;
      await rm(copy.file);
    }
    throw objection.error;
  }

  #saveClip(file: string, start: number): Promise<string | undefined> {
    return withBytesOf(file, async (bytes) => {
      let [end, isClip] = [start, false];
      for await (const box of boxesOf(bytes, start)) {
        // What follows a clip can look like a box that is cut short.
        if (box.isCutShort && isClip) break;
        if (box.type === 'ftyp' && box.at > start) break;
        isClip ||= box.type === 'moov';
        end = box.end;
      }
      return isClip ? this.#save(chunksOf(bytes, start, end)) : undefined;
    });
  }

  #members(depth: number): Members {
    return {
      unpack: (content) => this.#save(forLaterReading(content)),
      clean: async (file, name) => {
        this.#allowance.spend(0, depth);
        return this.clean({ file, type: (await detectType(file, name)).type }, depth);
      },
    };
  }

  async #save(content: AsyncIterable<Buffer>): Promise<string> {
    const [file, allowance] = [this.#newPath(), this.#allowance];
    async function* counted(): AsyncGenerator<Buffer> {
      for await (const chunk of content) {
        allowance.spend(chunk.length, 0);
        yield chunk;
      }
    }
    await writeFile(file, counted());
    return file;
  }

  #newPath(): string {
    return path.join(this.#folder, String(this.#files++));
  }
}
