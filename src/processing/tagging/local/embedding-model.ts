import type { MatchThresholds } from '../tagger.ts';

/** What a model's similarities mean. */
export interface Calibration {
  /**
   * @param similarities to the taxonomy's phrases
   * @param background similarities to fixed phrases about all sorts of things, mostly not pictured
   */
  confidences(similarities: number[], background: number[]): number[];
  /** Thresholds for the similarity between a picture and a search text. */
  matches: MatchThresholds;
  /**
   * Calibrates the score for whether a picture shows people. `even` is the score that means a 50%
   * chance, and `slope` is the log odds added per unit of score.
   */
  people?: { even: number; slope: number };
}

/** These models learned from captions, and score a term better in a sentence than on its own. */
export function captionFor(subject: string): string {
  return `a photo of ${subject.toLowerCase()}.`;
}
