import { open } from 'node:fs/promises';
import { z } from 'zod';
import { duration, oneForEachCore, size } from '../../platform/config-values.ts';
import type { Metadata } from '../../platform/metadata.ts';
import type { PixelQuality } from '../quality/pixel-quality.ts';
import { DecoderPool } from './decoding/decoder-pool.ts';
import type { Rendition } from './decoding/renditions.ts';
import { EmbeddedReader, type Sidecar } from './embedded/embedded-reader.ts';
import type { RenditionProfile } from './rendition-profile.ts';

/** Part of the cache key for descriptions. Raise it whenever a code change alters a description. */
export const MEDIA_RECIPE = 'media-3';

export const mediaConfigSchema = z
  .strictObject({
    maxMegapixels: z
      .number()
      .positive()
      .default(500)
      .describe('The largest picture that is decoded'),
    maxDecodeMemory: size
      .prefault('2GB')
      .describe('The most memory for a file that cannot be decoded a strip at a time'),
    timeout: duration
      .prefault('2m')
      .describe('The time limit for decoding one file, and for reading its metadata'),
    parallelism: oneForEachCore().describe('How many decoder processes each worker has'),
  })
  .prefault({});

export type MediaConfig = z.output<typeof mediaConfigSchema>;

export interface Description {
  /** As displayed, after rotation. */
  width: number | null;
  height: number | null;
  /** Facts derived from the content, such as its colours. */
  properties: Metadata;
  /** What a camera or a person wrote into the file. */
  embedded: Metadata;
  /** The searchable text of a document. */
  text: string | null;
  /** Set only for a still picture, and used to find its near-duplicates. */
  fingerprint?: string;
  /** Set only for a still picture. */
  quality?: PixelQuality;
  renditions: Rendition[];
  warnings: string[];
}

export interface DescribeOptions {
  /** As `detectType` found it. */
  type: string;
  renditions: Record<string, RenditionProfile>;
  signal?: AbortSignal;
}

export interface MediaReader {
  /**
   * A problem with the file becomes a warning in the result. Only problems with the machine throw.
   */
  describe(file: string, options: DescribeOptions): Promise<Description>;
  /** An XMP sidecar's fields, named as in `embedded`. A damaged one gives a warning. */
  readSidecar(file: string, signal?: AbortSignal): Promise<Sidecar>;
  close(): Promise<void>;
}

export function createMediaReader(config: MediaConfig): MediaReader {
  const decoders = new DecoderPool(config);
  const metadata = new EmbeddedReader(config);

  return {
    async describe(file, { type, renditions, signal }) {
      signal?.throwIfAborted();
      await assertReadable(file);
      const [decoded, read] = await Promise.all([
        decoders.decode({ file, type, renditions }, signal),
        metadata.read(file, type, signal),
      ]);
      const warnings = [...decoded.warnings, ...read.warnings];
      // A decoder cannot tell a failed disk from a damaged file, so check that the file is
      // readable.
      if (warnings.length > 0) await assertReadable(file);

      const properties = { ...read.properties, ...decoded.properties };
      // Only single pictures get a fingerprint and measures. Documents, videos and animations can
      // differ after the first page or frame.
      const isOnePicture =
        type.startsWith('image/') && Number(properties.frames ?? properties.pages ?? 1) === 1;
      const { fingerprint, quality } = isOnePicture ? decoded : {};
      const embedded = { ...read.embedded, ...decoded.embedded };
      return { ...decoded, properties, fingerprint, quality, embedded, warnings };
    },

    async readSidecar(file, signal) {
      signal?.throwIfAborted();
      await assertReadable(file);
      const sidecar = await metadata.readSidecar(file, signal);
      if (sidecar.warnings.length > 0) await assertReadable(file);
      return sidecar;
    },

    async close() {
      await Promise.all([decoders.close(), metadata.close()]);
    },
  };
}

async function assertReadable(file: string): Promise<void> {
  const handle = await open(file);
  try {
    await handle.read(Buffer.alloc(1));
  } finally {
    await handle.close();
  }
}
