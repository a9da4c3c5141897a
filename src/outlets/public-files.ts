import { createReadStream } from 'node:fs';
import { open, readFile, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { isBlobUsed } from '../assets/life-cycle/purge.ts';
import {
  publicCopyKey,
  copyWithRightsKey,
  notePublicCopy,
  type PublicCopy,
} from '../assets/release/public-copy.ts';
import { publicMetadataOf } from '../assets/release/released.ts';
import { Refusal } from '../platform/errors.ts';
import { textsOf, type Metadata } from '../platform/metadata.ts';
import { openScratch } from '../platform/scratch.ts';
import { forLaterReading } from '../platform/streams.ts';
import { ExifToolPool } from '../processing/media/embedded/exiftool-pool.ts';
import { withoutCoordinates } from '../processing/media/embedded/fields.ts';
import { withPlainBoxes } from '../processing/media/embedded/jpeg-xl-boxes.ts';
import {
  rightsIn,
  WRITABLE,
  REMOVE_ALL,
  xmpArguments,
  copyWithFields,
} from '../processing/media/embedded/write-metadata.ts';
import { NotCleanError } from '../processing/media/position/carrier.ts';
import { copyWithoutPosition } from '../processing/media/position/remove-position.ts';
import { DEFAULT_RENDITIONS } from '../processing/media/rendition-profile.ts';
import { MissingBlobError } from '../storage/blobs/blob-store.ts';
import { claimBlob } from '../storage/blobs/blobs.ts';
import { saveResult, findResult, type ResultKey } from '../storage/catalog/results.ts';
import type { Services } from './services.ts';

export interface StoredFile {
  sha256: string;
  bytes: number;
  type: string;
}

/** Writes `copy` from `file`. Returns false if the file can leave as it is. */
type Change = (file: string, copy: string) => Promise<boolean>;

/** What is kept of a file that was checked. `problem` says why it may not leave. */
type Verdict = PublicCopy & { problem?: string };

/** A file's hash and size, or nulls if they are not known. */
interface FileFacts {
  sha256: string | null;
  bytes: number | null;
}

/** How much a request for a list of assets may read, to learn their hashes. */
const MOST_CHECKED_FOR_A_LIST = 2 ** 28;

/** Files as they may leave Millrace. A copy with changed metadata is made once, and then kept. */
export class PublicFiles {
  readonly #services: Services;
  readonly #exifTool: ExifToolPool;

  constructor(services: Services) {
    this.#services = services;
    this.#exifTool = new ExifToolPool(services.config.media);
  }

  /**
   * Returns the file, with the hash and the size that it has without a GPS position. Throws a
   * `Refusal` if it is not known to have none.
   */
  async original<File extends StoredFile>(
    source: File,
    {
      keepPosition = this.#services.config.keepPosition,
      signal,
    }: { keepPosition?: boolean; signal?: AbortSignal } = {},
  ): Promise<File> {
    if (keepPosition) return source;
    return this.#changed(source, publicCopyKey(source.sha256), (file, copy) =>
      copyWithoutPosition(this.#exifTool, { file, type: source.type }, copy, signal),
    );
  }

  /**
   * Describes originals as they leave: with no coordinates, and with their copies' hashes and sizes. Those are null for a file that is
   * withheld, and for one that has not left yet and would take too long to check now.
   */
  async asTheyLeave<
    File extends FileFacts & { type: string | null; metadata?: Record<string, unknown> },
  >(files: File[]): Promise<File[]> {
    const { catalog, config } = this.#services;
    if (config.keepPosition) return files;
    let room = MOST_CHECKED_FOR_A_LIST;
    const results: File[] = [];
    for (const file of files) {
      const { sha256, bytes, type } = file;
      let facts: FileFacts = { sha256: null, bytes: null };
      if (sha256 !== null && bytes !== null && type !== null) {
        const known = await findResult<Verdict>(catalog.db, publicCopyKey(sha256));
        if (known && !known.problem) facts = known.renditions[0] ?? file;
        if (!known && bytes <= room) {
          room -= bytes;
          facts = await this.original({ sha256, bytes, type }).catch((error: unknown) => {
            // The download reports the cause, and one bad file must not fail a whole list.
            if (!(error instanceof Refusal))
              this.#services.log.warn({ err: error, sha256 }, 'A file could not be checked');
            return facts;
          });
        }
      }
      const metadata = file.metadata && withoutCoordinates(file.metadata);
      results.push({ ...file, metadata, sha256: facts.sha256, bytes: facts.bytes });
    }
    return results;
  }

  /** Returns a rendition that holds the asset's copyright, creator and credit, and nothing else. */
  async rendition<File extends StoredFile & { name: string }>(
    rendition: File,
    metadata: Metadata,
  ): Promise<File> {
    const { renditions, keepPosition } = this.#services.config;
    const { name, sha256, type } = rendition;
    const isWritable = WRITABLE.test(type);
    const rights = isWritable ? rightsIn(metadata) : {};
    // Only a custom step's rendition can hold metadata to begin with.
    const isBare = Object.hasOwn({ ...DEFAULT_RENDITIONS, ...renditions }, name);
    const isSearched = !isBare && name !== 'video' && !keepPosition;
    const isRewritten = isWritable && (!isBare || Object.keys(rights).length > 0);
    if (!isSearched && !isRewritten) return rendition;

    const { recipe: withoutPosition } = publicCopyKey(sha256);
    const key = copyWithRightsKey(sha256, isSearched ? { ...rights, withoutPosition } : rights);
    return this.#changed(rendition, key, async (file, copy) => {
      if (!isRewritten) return copyWithoutPosition(this.#exifTool, { file, type }, copy);
      await this.#writeRights(file, copy, rights);
      // Removing a file's own metadata leaves that of a clip or a track inside it.
      const cleaned = `${copy}-cleaned`;
      if (isSearched && (await copyWithoutPosition(this.#exifTool, { file: copy, type }, cleaned)))
        await rename(cleaned, copy);
      return true;
    });
  }

  /** The same, for a picture that was resized on request, if its encoder could not embed them. */
  async resized(data: Buffer, metadata: Metadata): Promise<Buffer> {
    const rights = rightsIn(metadata);
    if (Object.keys(rights).length === 0) return data;
    return this.#withCopy(async (copy) => {
      await writeFile(`${copy}-source`, data);
      await this.#writeRights(`${copy}-source`, copy, rights);
      return readFile(copy);
    });
  }

  /** Opens a copy of an original, with the asset's public metadata as it is now written into it. */
  async withMetadata(
    { sha256, type }: Omit<StoredFile, 'bytes'>,
    asset: { metadata: Metadata; terms: string[] },
  ): Promise<Readable> {
    const { blobs, config } = this.#services;
    if (!WRITABLE.test(type))
      throw new Refusal('unsupported', 'Metadata cannot be written into a file of this type.');
    const { terms, ...fields } = publicMetadataOf(asset, config.publicFields);
    const names = config.publicFields.map((name) => (name === 'terms' ? 'keywordPaths' : name));
    const keywordPaths = [...new Set(textsOf([fields.keywordPaths ?? [], terms ?? []]))];
    const changes = { fields: names, metadata: { ...fields, keywordPaths } };
    // The copy is deleted once it is open, and its space is freed when it has been read.
    return this.#withCopy(async (copy) => {
      await blobs.withFile(sha256, (file) =>
        copyWithFields(this.#exifTool, { file, type }, copy, changes),
      );
      return (await open(copy)).createReadStream();
    });
  }

  close(): Promise<void> {
    return this.#exifTool.close();
  }

  async #writeRights(file: string, copy: string, rights: Metadata): Promise<void> {
    // Without its orientation, a step's picture could be shown on its side.
    const keepOrientation = [
      '-tagsFromFile',
      '@',
      '-IFD0:Orientation#<${IFD0:Orientation#;$_=undef if $_ == 1}',
    ];
    // CMYK JPEGs and TIFFs have no other place for their resolution.
    const keepResolution = ['-IFD0:XResolution', '-IFD0:YResolution', '-IFD0:ResolutionUnit'];
    await this.#exifTool.copyChanged(await withPlainBoxes(file, `${copy}-plain`), copy, [
      ...REMOVE_ALL,
      ...keepOrientation,
      ...keepResolution,
      ...xmpArguments(rights),
    ]);
  }

  async #changed<File extends StoredFile>(
    source: File,
    key: ResultKey,
    change: Change,
  ): Promise<File> {
    const { catalog, blobs } = this.#services;
    let verdict = await findResult<Verdict>(catalog.db, key);
    if (!verdict || !(await blobs.hasAll(verdict.renditions.map(({ sha256 }) => sha256))))
      verdict = await this.#decide(source, key, change);
    if (verdict.problem) throw new NotCleanError(verdict.problem);
    return { ...source, ...verdict.renditions[0] };
  }

  #decide(source: StoredFile, key: ResultKey, change: Change): Promise<Verdict> {
    const { catalog, blobs } = this.#services;
    return blobs.staging(async (stage) => {
      let problem: string | undefined;
      const made = await this.#withCopy(async (copy) => {
        const isChanged = await blobs.withFile(source.sha256, (file) => change(file, copy));
        return isChanged ? stage(forLaterReading(createReadStream(copy))) : undefined;
      }).catch((error: unknown) => {
        if (!(error instanceof NotCleanError)) throw error;
        problem = error.message;
      });
      const renditions = made ? [{ sha256: made.sha256, bytes: made.bytes }] : [];
      return catalog.write(async (tx) => {
        // If the asset was purged meanwhile, no copy of it may stay behind.
        await tx.engine.lock(tx.db, `blob ${source.sha256}`);
        if (!(await isBlobUsed(tx, source.sha256))) throw new MissingBlobError(source.sha256);
        if (made) await claimBlob(tx, made);
        if (made && key.recipe === publicCopyKey(source.sha256).recipe)
          await notePublicCopy(tx, source.sha256, made.sha256);
        // Reprocessing forgets a refusal, so that the file is checked again.
        await saveResult(tx, key, { renditions, problem }, problem !== undefined);
        return { renditions, problem };
      });
    });
  }

  async #withCopy<Result>(use: (copy: string) => Promise<Result>): Promise<Result> {
    const scratch = await openScratch(path.join(this.#services.settings.MILLRACE_DATA, 'tmp'));
    return use(path.join(scratch.folder, 'copy')).finally(() => scratch.remove());
  }
}
