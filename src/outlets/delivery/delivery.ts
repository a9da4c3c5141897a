import { isSameSecret } from '../../assets/access/credentials.ts';
import type { LiveRendition } from '../../assets/release/live-renditions.ts';
import { Refusal } from '../../platform/errors.ts';
import type { PublicFiles } from '../public-files.ts';
import type { Services } from '../services.ts';
import { mediaAddress, signed, unsigned } from './addresses.ts';
import type { Cacheable } from './cdn.ts';
import type { DeliveryConfig } from './config.ts';
import { LiveAssets, type Deliverable } from './live-assets.ts';
import type { PictureParameters } from './parameters.ts';
import type { Waiter } from './resize-queue.ts';
import { Resizer } from './resizer.ts';
import { variantsFor, type Variant } from './variant.ts';

/** The asset that an address stands for at this moment. */
export interface Found extends Cacheable {
  asset: Deliverable;
}

export interface PictureRequest {
  find: () => Promise<Found | undefined>;
  parameters: PictureParameters;
  accept: string;
  /** The request's `If-None-Match` header. */
  known: string;
  /** Called only if the request has to wait. */
  waiter: () => Waiter;
}

export interface Picture extends Cacheable {
  etag: string;
  type: string;
  /** Left out if the client has the picture already. */
  data?: Buffer;
}

/** Answers requests for pictures. */
export class Delivery {
  readonly config: DeliveryConfig;
  readonly live: LiveAssets;
  readonly #resizer: Resizer;
  readonly #secret: string | undefined;
  readonly #largest: number;

  constructor(context: Services & { publicFiles: PublicFiles }, config: DeliveryConfig) {
    this.config = config;
    this.live = new LiveAssets(context.catalog.db);
    this.#resizer = new Resizer(context, config, this.live);
    this.#secret = config.access === 'signed' ? config.secret : undefined;
    this.#largest = Math.max(...config.sizes);
  }

  requireAccess(url: string): void {
    if (this.#secret === undefined || isSameSecret(url, signed(unsigned(url), this.#secret)))
      return;
    throw new Refusal('forbidden', 'The URL must end in its signature.');
  }

  /** An asset's address with the parameters of `url`, and with a signature if it needs one. */
  addressOf(idOrPath: string, url: string): string {
    const query = /\?.*/.exec(unsigned(url))?.[0] ?? '';
    return signed(mediaAddress(idOrPath) + query, this.#secret);
  }

  /** After any wait the asset is looked up again, as it may have been taken down or replaced. */
  async picture(request: PictureRequest): Promise<Picture | undefined> {
    const { find, parameters, accept, known } = request;
    const obtained = new Map<string, Buffer>();
    const atHand = (variant: Variant): Buffer | undefined =>
      obtained.get(variant.key) ?? this.#resizer.atHand(variant);

    for (let hasWaited = false; ; hasWaited = true) {
      const found = await find();
      if (!found) return undefined;
      const { asset, tags, expiries } = found;
      const rendition = parameters.rendition
        ? await this.#renditionOf(asset, parameters.rendition)
        : undefined;
      const wish = { asset, rendition, parameters, accept, largest: this.#largest };
      const { plain, better } = variantsFor(wish);

      // Only the disk can tell whether the better picture has been made.
      for (const variant of better ? (hasWaited ? [better, plain] : [better]) : [plain]) {
        const etag = etagOf(variant);
        const isKnown = known.includes(etag);
        const data = isKnown ? undefined : atHand(variant);
        if (!isKnown && !data) continue;
        const isInterim = better !== undefined && variant !== better;
        if (isInterim) this.#resizer.prepare(better);
        return { tags, expiries, isInterim, etag, type: `image/${variant.profile.format}`, data };
      }

      const made = better && (await this.#resizer.cached(better));
      if (made) obtained.set(better.key, made);
      else if (!known.includes(etagOf(plain)))
        obtained.set(
          plain.key,
          atHand(plain) ?? (await this.#resizer.obtain(plain, request.waiter())),
        );
    }
  }

  close(): Promise<void> {
    return this.#resizer.close();
  }

  async #renditionOf(asset: Deliverable, name: string): Promise<LiveRendition> {
    const renditions = await this.live.renditionsOf(asset);
    const pictures = renditions.filter(({ type }) => type.startsWith('image/'));
    const rendition = pictures.find((each) => each.name === name);
    if (rendition) return rendition;
    const names = pictures.map((each) => each.name).join(', ') || 'none';
    throw new Refusal('invalid', `rendition: this asset has no such picture. It has ${names}.`);
  }
}

function etagOf({ key }: Variant): string {
  return `"${key.slice(key.indexOf('/') + 1)}"`;
}
