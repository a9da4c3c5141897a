import { mediaAddress, signed } from '../outlets/delivery/addresses.ts';
import type { PictureParameters } from '../outlets/delivery/parameters.ts';

export interface DeliveryOptions {
  /** Where browsers reach delivery, such as a CDN. Without it, the URLs begin with a slash. */
  url?: string;
  /** `delivery.secret`, if access is signed. It must stay on your server. */
  secret?: string;
}

export type PictureOptions = Partial<PictureParameters>;

/** An asset's id or path, an asset, or a gallery's nth picture. */
export type PictureName = string | { id: string } | { gallery: string; n: number };

export interface DeliveryUrls {
  picture(name: PictureName, options?: PictureOptions): string;
  /** A gallery's list. The URLs in the list get these options. */
  gallery(key: string, options?: PictureOptions): string;
  /**
   * The value of an image's `srcset`: for each of `widths`, which `delivery.sizes` must list, or else for
   * screens of one, two and three times the density.
   */
  srcset(name: PictureName, options: PictureOptions & ({ widths: number[] } | Sized)): string;
}

type Sized = { widths?: undefined } & ({ width: number } | { height: number });

/** Builds URLs without any request. */
export function deliveryUrls({ url = '', secret }: DeliveryOptions = {}): DeliveryUrls {
  function urlOf(address: string, options: PictureOptions = {}): string {
    const given = Object.entries<string | number | undefined>({
      ...options,
      background: options.background?.replace(/^#/, ''),
    }).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
    const query = new URLSearchParams(given as [string, string][]);
    // Equal options give one URL, and so one entry in every cache.
    query.sort();
    const whole = query.size > 0 ? `${address}?${query.toString()}` : address;
    return url.replace(/\/$/, '') + signed(whole, secret);
  }

  const picture: DeliveryUrls['picture'] = (name, options) => urlOf(addressOf(name), options);
  return {
    picture,
    gallery: (key, options) => urlOf(galleryAddress(key), options),
    srcset(name, { widths, ...options }) {
      if (widths && options.height)
        throw new TypeError('`widths` cannot keep a shape. With a height, give one `width`.');
      const candidates = widths
        ? widths.map((width) => `${picture(name, { ...options, width })} ${width}w`)
        : [1, 2, 3].map((dpr) => `${picture(name, { ...options, dpr })} ${dpr}x`);
      return candidates.join(', ');
    },
  };
}

function addressOf(name: PictureName): string {
  if (typeof name === 'string') return mediaAddress(name);
  return 'id' in name ? mediaAddress(name.id) : `${galleryAddress(name.gallery)}/${name.n}`;
}

function galleryAddress(key: string): string {
  return `/galleries/${encodeURIComponent(key)}`;
}
