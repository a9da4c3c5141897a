import type { Calibration } from '../tagging/local/siglip/calibration.ts';
import { captionFor } from '../tagging/scoring/phrases.ts';
import { median } from '../tagging/scoring/statistics.ts';
import { dot } from '../tagging/vectors.ts';
import { mayBeEnglish } from './english.ts';
import { measureFrom } from './scale.ts';

/** The model reads 64 tokens, which are fewer than this many characters. */
const LONGEST_TITLE = 300;

const FILE_NAME =
  /^https?:\/\/\S+$|\.(jpe?g|png|gif|webp|avif|hei[cf]|tiff?|bmp|jxl|svg|psd|eps|pdf|dng|cr[23]|nef|arw|mp4|mov)$/i;

/** What cameras, programs and catalogs put around a number. These say nothing of the subject. */
const FILLER = new Set(
  `img image dsc dscf dscn pxl dji pic picture photo foto scan screenshot untitled file copy final
  sku ean upc gtin isbn asin ref art item product model main front back side null none`.split(
    /\s+/,
  ),
);

/** One or two letters are a size or a code, or a word that says little. */
const SHORT = /^(?!tv|pc)[a-z]{1,2}$/i;

/** By how many spreads a title must stand out for an even chance, and the log odds for each more. */
const EVEN = 3.8;
const SLOPE = 1.5;

/** The phrase to embed for a title, or null if the model can make nothing of it. */
export function phraseForTitle(title: string, isMultilingual: boolean): string | null {
  if (FILE_NAME.test(title.trim())) return null;
  const tokens = title.slice(0, LONGEST_TITLE).normalize('NFKC').trim().split(/\s+/);
  const words = tokens
    .flatMap(wordsIn)
    .filter((word) => !FILLER.has(word.toLowerCase()) && !SHORT.test(word));
  if (words.length === 0 || !(isMultilingual || mayBeEnglish(words))) return null;
  return captionFor(tokens.join(' ').replaceAll('_', ' ').replace(/\.$/, ''));
}

/** Capitals that are joined to a number, as in "BLK-204", are part of a code. */
function wordsIn(token: string): string[] {
  if (!/\d/.test(token)) return token.match(/[\p{L}\p{M}]+/gu) ?? [];
  if (/^[\da-f-]+$/i.test(token)) return [];
  return token.match(/(?<![A-Za-z\d])[A-Z]?[a-z]{3,}(?![A-Za-z\d])|\p{Lo}{2,}/gu) ?? [];
}

/** Whether a picture shows what its title says. `background` is the embedded `backgroundPhrases()`. */
export function titleMatch(
  picture: Float32Array,
  phrase: Float32Array,
  background: Float32Array[],
  { scale, spread }: Calibration,
): number {
  const typical = median(background.map((vector) => dot(vector, picture)));
  return measureFrom(SLOPE * ((scale * (dot(phrase, picture) - typical)) / spread - EVEN));
}
