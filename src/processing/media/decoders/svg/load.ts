import sharp, { type Sharp } from 'sharp';

/** Markup is held with one character for each byte, so that editing it keeps any encoding. */
export const BYTES = 'latin1';

/**
 * Given a path, librsvg loads files that lie beside it. Given bytes, it follows only data: URLs.
 * `unlimited` allows an embedded photo of over 10 MB. Entity expansion is still limited.
 */
export function loadSvg(markup: string): Sharp {
  return sharp(Buffer.from(markup, BYTES), { unlimited: true, limitInputPixels: false });
}
