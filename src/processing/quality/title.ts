import type { Calibration } from '../tagging/local/siglip/calibration.ts';
import { captionFor } from '../tagging/scoring/phrases.ts';
import { median } from '../tagging/scoring/statistics.ts';
import { dot } from '../tagging/vectors.ts';
import { measureFrom } from './scale.ts';

/** The phrase to embed for a title, or null if the model can make nothing of it. */
export function phraseForTitle(title: string, isMultilingual: boolean): string | null {
  const word = isMultilingual ? /\p{L}{2}/u : /[a-z]{3}/i;
  return word.test(title) ? captionFor(title) : null;
}

/** Whether a picture shows what its title says. `background` is the embedded `backgroundPhrases()`. */
export function titleMatch(
  picture: Float32Array,
  phrase: Float32Array,
  background: Float32Array[],
  { scale, spread }: Calibration,
): number {
  const typical = median(background.map((vector) => dot(vector, picture)));
  return measureFrom((scale * (dot(phrase, picture) - typical)) / spread - 3);
}
