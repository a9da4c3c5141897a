import { dot, meanOf, unit } from '../vectors.ts';
import { ridge, type Row } from './ridge.ts';
import { mean, sigmoid } from './statistics.ts';

// Each taught term has a linear model of its own, which is fitted to score 1 for its examples and 0 for other pictures.

/** Scores are fitted this much higher, so that a picture that is unlike all that the fit saw scores far below 0. */
const LIFT = 3;
const SLACK = 0.02;

/** The score that means an even chance, and the log odds for each unit above it. */
const EVEN = 0.42;
const SLOPE = 10;

/** The library's pictures count as negatives, but less, since nobody has looked at them. */
const LIBRARY_WEIGHT = 0.1;
/** They count less as they resemble the examples, and not at all from the second share of the examples' own resemblance. */
const RESEMBLANCE = { none: 0.5, full: 0.85 };

const MOST_RIVALS = 80;
const SAMPLES = 3;

/** A term whose examples are this much more alike is of a narrower kind, as a product is beside a logo. */
const NARROWER_BY = 0.1;
const BROADER_BY = 0.03;
/** What is assumed of a single example: its likeness to others, and its resemblance once the library's mean is taken off. */
const SINGLE = { likeness: 0.85, resemblance: 0.7 };

/** With fewer examples, or fewer other pictures, there is no estimate. */
const FEWEST_TO_TELL = 5;

export interface Lesson {
  /** Null if the term has only counter-examples. */
  weights: Float32Array | null;
  /** The same for its counter-examples. */
  against: Float32Array | null;
  examples: number;
  /** A few of them, on which to try the term's name. */
  samples: Float32Array[];
  /** The mean cosine between two examples. */
  likeness: number;
  precision: number | null;
  recall: number | null;
}

export interface Material {
  examples: Float32Array[];
  counterExamples: Float32Array[];
  /** The examples of the most similar other terms. Only those of the term's own branch compete with it. */
  neighbours: { examples: Float32Array[]; isInBranch: boolean }[];
  library: Float32Array[];
}

export function scoreBy(weights: Float32Array, picture: Float32Array): number {
  return dot(weights, picture) - LIFT;
}

/** The log odds that a term with this score is right. */
export function logOddsOf(score: number): number {
  return SLOPE * (score - EVEN);
}

export function fitLesson({ examples, counterExamples, neighbours, library }: Material): Lesson {
  const likeness = likenessOf(examples);
  const { rivals, others } = sortNeighbours(examples, neighbours);
  const own = fit(examples, [...counterExamples, ...rivals], [...library, ...others]);
  const against = fit(counterExamples, examples, library);

  const isGiven = (score: number): boolean => sigmoid(logOddsOf(score - LIFT)) >= 0.5;
  const [ofExamples, ofOthers] = [
    own?.heldOut.slice(0, examples.length),
    own?.heldOut.slice(examples.length),
  ];
  const [right, wrong] = [ofExamples, ofOthers].map(
    (scores = []) => scores.filter(isGiven).length,
  ) as [number, number];
  const canTell = examples.length >= FEWEST_TO_TELL && (ofOthers?.length ?? 0) >= FEWEST_TO_TELL;
  return {
    weights: own?.weights ?? null,
    against: against?.weights ?? null,
    examples: examples.length,
    samples: examples.slice(0, SAMPLES),
    likeness,
    precision: canTell && right + wrong > 0 ? right / (right + wrong) : null,
    recall: canTell ? right / examples.length : null,
  };
}

function fit(
  positives: Float32Array[],
  negatives: Float32Array[],
  unjudged: Float32Array[],
): ReturnType<typeof ridge> | undefined {
  if (positives.length === 0) return undefined;
  const resemblanceOf = resemblanceTo(positives, meanOf([...unjudged, ...negatives]));
  const doubtful = unjudged.flatMap((vector): Row | [] => {
    const share =
      (RESEMBLANCE.full - resemblanceOf(vector)) / (RESEMBLANCE.full - RESEMBLANCE.none);
    const weight = LIBRARY_WEIGHT * Math.min(1, share) ** 2;
    return share > 0 ? { vector, target: LIFT, slack: SLACK / weight } : [];
  });
  return ridge([
    ...positives.map((vector) => ({ vector, target: LIFT + 1, slack: SLACK })),
    ...negatives.map((vector) => ({ vector, target: LIFT, slack: SLACK })),
    ...doubtful,
  ]);
}

/** How much a picture has of what sets the examples apart from the `typical` one. An example has about 1. */
function resemblanceTo(
  examples: Float32Array[],
  typical: Float32Array,
): (picture: Float32Array) => number {
  const centred = (vector: Float32Array): Float32Array =>
    unit(vector.map((value, at) => value - (typical[at] ?? 0)));
  const own = examples.map(centred);
  const direction = unit(meanOf(own));
  const usual = own.length > 1 ? mean(closenessToRest(own)) : SINGLE.resemblance;
  return (picture) => dot(centred(picture), direction) / Math.max(usual, 0.1);
}

/**
 * Another term's example is a negative, unless it may well show this term too: a logo's example that looks more like
 * this product than like the logo's others, or any product's example when this term is the logo.
 */
function sortNeighbours(
  examples: Float32Array[],
  neighbours: Material['neighbours'],
): Record<'rivals' | 'others', Float32Array[]> {
  const [centre, likeness] = [unit(meanOf(examples)), likenessOf(examples)];
  const judged = neighbours.flatMap(({ examples: group, isInBranch }) => {
    const isNarrower = likenessOf(group) > likeness + NARROWER_BY;
    const isBroader = likenessOf(group) < likeness - BROADER_BY;
    const toOwn = closenessToRest(group);
    return group.map((vector, at) => {
      const closeness = dot(centre, vector);
      return {
        vector,
        closeness,
        isRival: isInBranch && !isNarrower && !(isBroader && closeness > toOwn[at]!),
      };
    });
  });
  const nearest = judged
    .sort((one, other) => other.closeness - one.closeness)
    .slice(0, MOST_RIVALS);
  return {
    rivals: nearest.filter(({ isRival }) => isRival).map(({ vector }) => vector),
    others: nearest.filter(({ isRival }) => !isRival).map(({ vector }) => vector),
  };
}

function likenessOf(vectors: Float32Array[]): number {
  const [count, centre] = [vectors.length, meanOf(vectors)];
  return count > 1 ? (count * dot(centre, centre) - 1) / (count - 1) : SINGLE.likeness;
}

/** Each vector's cosine with the mean of the others. */
function closenessToRest(vectors: Float32Array[]): number[] {
  const centre = meanOf(vectors);
  return vectors.map((vector) =>
    dot(vector, unit(centre.map((value, at) => value - vector[at]! / vectors.length))),
  );
}
