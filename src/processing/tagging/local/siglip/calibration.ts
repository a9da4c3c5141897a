import type { MatchThresholds } from '../../tagger.ts';
import type { ModelConfig } from './files.ts';

/** What a model's similarities mean. */
export interface Calibration {
  /** The logits for each unit of similarity, and how widely those of unrelated phrases vary. */
  scale: number;
  spread: number;
  /** Thresholds for the similarity between a picture and a search text. */
  matches: MatchThresholds;
  /** For whether a picture shows people: the score that means an even chance, and the log odds for each unit of it. */
  people: { even: number; slope: number };
  /** Whether it reads other languages than English. */
  isMultilingual: boolean;
}

/** `people` is the logit of the people score at which there is an even chance that someone is in the picture. */
const FIRST_GENERATION = { spread: 2.33, people: -3.4 };
const SECOND_GENERATION = { spread: 1.8, people: -1.4 };

/** Both generations have one `model_type`, but the second has a vocabulary of many languages. */
const SECOND_GENERATION_VOCABULARY = 256_000;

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
    scale,
    spread,
    matches: { good: similarityAt(GOOD_MATCH), weak: similarityAt(WEAK_MATCH) },
    people: { even: people / scale, slope: PEOPLE_SLOPE * scale },
    isMultilingual: isSecond,
  };
}
