import { buffer } from 'node:stream/consumers';
import {
  MEDIA_RECIPE,
  type DescribeOptions,
  type Description,
  type MediaReader,
} from '../../processing/media/media-reader.ts';
import { claimBlob, type Blobs, type Stage } from '../../storage/blobs/blobs.ts';
import type { Catalog, Tx } from '../../storage/catalog/catalog.ts';
import { findResult, recipeOf, saveResult } from '../../storage/catalog/results.ts';
import type { Version } from '../../storage/catalog/tables.ts';
import { isSidecarName } from '../metadata/sidecars.ts';
import { contentOf } from '../records/records.ts';
import { setRenditions, type NewRendition } from '../steps/step-renditions.ts';

/** What was read from a file, with its renditions in storage. */
export interface StoredDescription extends Omit<Description, 'renditions'> {
  renditions: NewRendition[];
}

export interface Described {
  description: StoredDescription;
  readPreview: () => Promise<Buffer>;
  /** Stores the renditions and attaches them to the version. */
  keep(tx: Tx): Promise<void>;
}

/** Reads a version's file and makes its renditions, unless that was done for equal bytes before. */
export async function describeVersion(
  { catalog, blobs, media }: { catalog: Catalog; blobs: Blobs; media: MediaReader },
  version: Version,
  options: DescribeOptions,
  stage: Stage,
): Promise<Described> {
  const sha256 = contentOf(version);
  const key = { sha256, recipe: recipeOf(MEDIA_RECIPE, options.type, options.renditions) };
  const known = await findResult<StoredDescription>(catalog.db, key);
  // A rendition that storage has lost, or that a purge has taken, is made again.
  if (known && (await blobs.hasAll(known.renditions.map((made) => made.sha256)))) {
    const readPreview = async (): Promise<Buffer> =>
      buffer(await blobs.read(previewAmong(known.renditions).sha256));
    return {
      description: known,
      readPreview,
      keep: (tx) => setRenditions(tx, version, 'enrich', known.renditions),
    };
  }

  const read = await blobs.withFile(sha256, (file) => media.describe(file, options));
  const staged = await Promise.all(read.renditions.map(({ data }) => stage([data])));
  const renditions = read.renditions.map(({ name, type, width, height }, at) => {
    const { sha256, bytes } = staged[at]!;
    return { name, type, width, height, sha256, bytes };
  });
  const description: StoredDescription = { ...read, renditions };

  async function keep(tx: Tx): Promise<void> {
    for (const blob of staged) await claimBlob(tx, blob);
    await saveResult(tx, key, description, description.warnings.length > 0);
    await setRenditions(tx, version, 'enrich', description.renditions);
  }
  return {
    description,
    readPreview: () => Promise.resolve(previewAmong(read.renditions).data),
    keep,
  };
}

function previewAmong<Made extends { name: string }>(renditions: Made[]): Made {
  const preview = renditions.find(({ name }) => name === 'preview');
  if (!preview) throw new Error('The picture has no preview.');
  return preview;
}

export async function readSidecar(
  { blobs, media }: { blobs: Blobs; media: MediaReader },
  { name, sidecarSha256 }: Version,
  signal: AbortSignal,
): ReturnType<MediaReader['readSidecar']> {
  if (sidecarSha256)
    return blobs.withFile(sidecarSha256, (file) => media.readSidecar(file, signal));
  const stray = 'This sidecar came without its photo. Send the two in one request to attach it.';
  return { metadata: {}, warnings: isSidecarName(name) ? [stray] : [] };
}
