import { buffer } from 'node:stream/consumers';
import { messageOf, Refusal, UnreachableError } from '../../platform/errors.ts';
import { installedFile } from '../../platform/installation.ts';
import { ProcessLostError, ProcessPool } from '../../platform/isolation/process-pool.ts';
import type { DecoderService } from '../../processing/media/decoding/decoder-process.ts';
import { rightsPacket } from '../../processing/media/embedded/rights-packet.ts';
import type { PublicFiles } from '../public-files.ts';
import type { Services } from '../services.ts';
import type { DeliveryConfig } from './config.ts';
import type { LiveAssets } from './live-assets.ts';
import { PictureCache } from './picture-cache.ts';
import { ResizeQueue, type Waiter, type Work } from './resize-queue.ts';
import { costOf, sourceFor, type Source } from './sources.ts';
import type { Variant } from './variant.ts';

const TIMEOUT_MS = 60_000;

/** A JPEG's segment holds no more. */
const LONGEST_XMP_BYTES = 60_000;

type Context = Services & { publicFiles: PublicFiles };

/** Makes pictures on request, in child processes, and keeps them. */
export class Resizer {
  readonly #context: Context;
  readonly #live: LiveAssets;
  readonly #cache: PictureCache;
  readonly #queue: ResizeQueue<Buffer>;
  readonly #pool: ProcessPool<DecoderService>;

  constructor(context: Context, { cache, parallelism }: DeliveryConfig, live: LiveAssets) {
    this.#context = context;
    this.#live = live;
    this.#cache = new PictureCache(context, cache);
    this.#queue = new ResizeQueue(parallelism);
    this.#pool = new ProcessPool({
      script: installedFile('dist/src/processing/media/decoding/decoder-process.js'),
      size: this.#queue.size,
    });
  }

  /** The picture, if it can be had without any wait. */
  atHand({ key }: Variant): Buffer | undefined {
    return this.#cache.inMemory(key);
  }

  /** The picture, if it has been made. */
  async cached({ key }: Variant): Promise<Buffer | undefined> {
    return this.#queue.has(key) ? undefined : this.#cache.get(key);
  }

  async obtain(variant: Variant, waiter: Waiter): Promise<Buffer> {
    const cached = await this.cached(variant);
    if (cached) return cached;
    const work = await this.#workFor(variant);
    // Another request may have finished it meanwhile.
    return this.atHand(variant) ?? this.#queue.run(work, waiter);
  }

  /** Has the picture made for later requests, when no request is waiting for another. */
  prepare(variant: Variant): void {
    if (this.#queue.has(variant.key)) return;
    this.#workFor(variant).then(
      (work) => this.atHand(variant) ?? this.#queue.runWhenIdle(work),
      // Requests go on getting the other format, and the next one tries this again.
      () => {},
    );
  }

  async close(): Promise<void> {
    await this.#pool.close();
    await this.#cache.close();
  }

  async #workFor(variant: Variant): Promise<Work<Buffer>> {
    if (!variant.rendition && variant.asset.preview === null) throw noPicture();
    const renditions = await this.#live.renditionsOf(variant.asset);
    const source = sourceFor(this.#context.config, variant, renditions);
    return {
      key: variant.key,
      cost: costOf(variant, source),
      run: async (signal) => {
        const data = await this.#make(variant, source, signal);
        this.#cache.set(variant.key, data);
        return data;
      },
    };
  }

  async #make(variant: Variant, source: Source, signal: AbortSignal): Promise<Buffer> {
    const { blobs, config, publicFiles, log } = this.#context;
    const { asset, rendition, profile, size, rights } = variant;
    if (rendition && variant.isStored)
      return buffer(await blobs.read((await publicFiles.rendition(rendition, rights)).sha256));

    const xmp = Object.keys(rights).length > 0 ? rightsPacket(rights) : '';
    const isEmbedded = profile.format !== 'gif' && Buffer.byteLength(xmp) <= LONGEST_XMP_BYTES;
    const { type, width, height } = source;
    const request = {
      ...config.media,
      type,
      profile,
      plain: source.isStandIn ? { from: { width, height }, to: size } : undefined,
      xmp: isEmbedded ? xmp : undefined,
    };
    const data = await blobs.withFile(source.sha256, (file) =>
      this.#pool
        .call('resize', { ...request, file }, { timeoutMs: TIMEOUT_MS, signal })
        .catch((cause: unknown) => {
          if (cause instanceof ProcessLostError)
            throw new UnreachableError(`The picture was not made: ${cause.message}.`, { cause });
          if (!signal.aborted)
            log.warn({ asset: asset.assetId }, `A picture was not made: ${messageOf(cause)}`);
          throw noPicture();
        }),
    );
    return isEmbedded ? data : publicFiles.resized(data, rights);
  }
}

function noPicture(): Refusal {
  return new Refusal('unsupported', 'No picture can be made of this asset.');
}
