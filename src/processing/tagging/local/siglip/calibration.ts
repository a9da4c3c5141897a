import type { Calibration } from '../embedding-model.ts';
import { median, sigmoid } from '../statistics.ts';
import type { ModelConfig } from './files.ts';

// SigLIP's own probability is the chance that a text is the picture's exact caption, so it is near
// zero even for a correct term. This file turns its logits into roughly calibrated probabilities.

/**
 * `spread` is how widely the logits of unrelated phrases vary. `people` is the people score (see
 * `people.ts`) at which there is a 50% chance that someone is in the picture.
 */
const FIRST_GENERATION = { spread: 2.33, people: -3.4 };
const SECOND_GENERATION = { spread: 1.8, people: -1.4 };

/** Both generations have one `model_type`, but the second has a vocabulary of many languages. */
const SECOND_GENERATION_VOCABULARY = 256_000;

/**
 * A smaller taxonomy is scored as if it had this many phrases, so that its best term does not win
 * just for lack of competition.
 */
const FEWEST_RIVALS = 50;

/** The extra penalty for each logit by which a phrase trails the best phrase. */
const RUNNER_UP_PENALTY = 1.5;

/** The log odds that a phrase gains for each `spread` by which it stands out. */
const TERM_SLOPE = 1.2;

/** The log odds of people being in the picture, for each logit of the people score. */
const PEOPLE_SLOPE = 1.2;

/**
 * Logit thresholds for search. A picture above the first usually shows what was searched for, and
 * one below the second hardly ever does.
 */
const GOOD_MATCH = -7;
const WEAK_MATCH = -11.5;

export function calibrationOf({ logits, text_config }: ModelConfig): Calibration {
  if (!logits) throw new Error("SigLIP is read from its makers' model.safetensors, not from ONNX");
  const isSecond = text_config?.vocab_size === SECOND_GENERATION_VOCABULARY;
  const { spread, people } = isSecond ? SECOND_GENERATION : FIRST_GENERATION;
  const scale = Math.exp(logits.logScale);
  const similarityAt = (logit: number): number => (logit - logits.bias) / scale;

  return {
    confidences(similarities, background) {
      const typical = median(background);
      const best = similarities.reduce((most, similarity) => Math.max(most, similarity), -1);
      // Roughly how many spreads the best of this many unrelated phrases would stand out by chance.
      const luck = Math.sqrt(2 * Math.log(Math.max(similarities.length, FEWEST_RIVALS)));
      return similarities.map((similarity) => {
        const lead = similarity - typical - RUNNER_UP_PENALTY * (best - similarity);
        return sigmoid(TERM_SLOPE * ((lead * scale) / spread - luck));
      });
    },
    matches: { good: similarityAt(GOOD_MATCH), weak: similarityAt(WEAK_MATCH) },
    people: { even: people / scale, slope: PEOPLE_SLOPE * scale },
  };
}
