import { createReadStream } from 'node:fs';
import { open, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { isBlobUsed } from '../assets/changes/purge.ts';
import {
  publicCopyKey,
  copyWithRightsKey,
  notePublicCopy,
  type PublicCopy,
} from '../assets/release/public-copy.ts';
import { publicMetadataOf, type Released } from '../assets/release/released.ts';
import { Refusal } from '../platform/errors.ts';
import { textsOf, type Metadata } from '../platform/metadata.ts';
import { openScratch } from '../platform/scratch.ts';
import { CARRIES_METADATA } from '../processing/media/embedded/embedded-reader.ts';
import { ExifToolPool } from '../processing/media/embedded/exiftool-pool.ts';
import { copyWithoutPosition, hasPosition } from '../processing/media/embedded/position.ts';
import {
  rightsIn,
  WRITABLE,
  REMOVE_ALL,
  xmpArguments,
  replacementArguments,
} from '../processing/media/embedded/write-metadata.ts';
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

/** Files as they may leave Millrace. A copy with changed metadata is made once, and then kept. */
export class PublicFiles {
  readonly #services: Services;
  readonly #exifTool: ExifToolPool;

  constructor(services: Services) {
    this.#services = services;
    this.#exifTool = new ExifToolPool(services.config.media);
  }

  /** Returns the asset, with the hash and the size of its original without a GPS position. */
  async original(
    asset: Released,
    {
      keepPosition = this.#services.config.keepPosition,
      signal,
    }: { keepPosition?: boolean; signal?: AbortSignal } = {},
  ): Promise<Released> {
    if (keepPosition || !CARRIES_METADATA.test(asset.type)) return asset;
    return this.#changed(asset, publicCopyKey(asset.sha256), async (file, copy) => {
      if (!(await hasPosition(this.#exifTool, file, signal))) return false;
      await copyWithoutPosition(this.#exifTool, { file, type: asset.type }, copy, signal);
      return true;
    });
  }

  /** Returns a rendition that holds the asset's copyright, creator and credit, and nothing else. */
  async rendition<File extends StoredFile & { name: string }>(
    rendition: File,
    metadata: Metadata,
  ): Promise<File> {
    const rights = rightsIn(metadata);
    // Only a custom step's rendition can hold metadata to begin with.
    const isBare = Object.hasOwn(
      { ...DEFAULT_RENDITIONS, ...this.#services.config.renditions },
      rendition.name,
    );
    if (!WRITABLE.test(rendition.type) || (isBare && Object.keys(rights).length === 0))
      return rendition;
    return this.#changed(
      rendition,
      copyWithRightsKey(rendition.sha256, rights),
      async (file, copy) => {
        await this.#writeRights(file, copy, rights);
        return true;
      },
    );
  }

  /** The same, for a picture that was resized on request. */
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
    const changes = replacementArguments(names, {
      ...fields,
      keywordPaths: [...new Set(textsOf([fields.keywordPaths ?? [], terms ?? []]))],
    });
    // The copy is deleted once it is open, and its space is freed when it has been read.
    return this.#withCopy(async (copy) => {
      await blobs.withFile(sha256, (file) => this.#exifTool.copyChanged(file, copy, changes));
      return (await open(copy)).createReadStream();
    });
  }

  close(): Promise<void> {
    return this.#exifTool.close();
  }

  #writeRights(file: string, copy: string, rights: Metadata): Promise<void> {
    // Without its orientation, a step's picture could be shown on its side.
    const keepOrientation = [
      '-tagsFromFile',
      '@',
      '-IFD0:Orientation#<${IFD0:Orientation#;$_=undef if $_ == 1}',
    ];
    // CMYK JPEGs and TIFFs have no other place for their resolution.
    const keepResolution = ['-IFD0:XResolution', '-IFD0:YResolution', '-IFD0:ResolutionUnit'];
    return this.#exifTool.copyChanged(file, copy, [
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
    const known = await findResult<PublicCopy>(catalog.db, key);
    if (known && (await blobs.hasAll(known.renditions.map(({ sha256 }) => sha256))))
      return { ...source, ...known.renditions[0] };

    return blobs.staging(async (stage) => {
      const made = await this.#withCopy(async (copy) => {
        const isChanged = await blobs.withFile(source.sha256, (file) => change(file, copy));
        return isChanged ? stage(createReadStream(copy)) : undefined;
      });
      const renditions = made ? [{ sha256: made.sha256, bytes: made.bytes }] : [];
      await catalog.write(async (tx) => {
        // If the asset was purged meanwhile, no copy of it may stay behind.
        await tx.engine.lock(tx.db, `blob ${source.sha256}`);
        if (!(await isBlobUsed(tx, source.sha256))) throw new MissingBlobError(source.sha256);
        if (made) await claimBlob(tx, made);
        if (made && key.recipe === publicCopyKey(source.sha256).recipe)
          await notePublicCopy(tx, source.sha256, made.sha256);
        await saveResult(tx, key, { renditions });
      });
      return { ...source, ...renditions[0] };
    });
  }

  async #withCopy<Result>(use: (copy: string) => Promise<Result>): Promise<Result> {
    const scratch = await openScratch(path.join(this.#services.settings.MILLRACE_DATA, 'tmp'));
    return use(path.join(scratch.folder, 'copy')).finally(() => scratch.remove());
  }
}
