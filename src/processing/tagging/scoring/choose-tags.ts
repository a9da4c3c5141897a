import { isWithin, type Term } from '../../taxonomy/taxonomy.ts';
import type { Tag } from '../tagger.ts';
import { logOddsOf, scoreBy, type Lesson } from './by-example.ts';
import { branchOf, type NameScorer } from './by-name.ts';
import { sigmoid, softmax } from './statistics.ts';

/** From this many examples, a term is known by them more than by its name. */
const WELL_TAUGHT = 3;
/** Examples that are this alike show one thing, such as a product, and not a kind of thing. */
const ONE_THING = 0.8;
/** A branch with this many such terms is a range of look-alikes, which only examples tell apart. */
const RANGE = 3;
/** A picture that is this likely to be of a kind with the counter-examples does not get the term for its name. */
const VETO = 0.85;
/** The lead over nonsense that a taught term's name needs, unless it is known to find the examples. */
const CLEAR_LEAD = 2;
/**
 * A few fruits leave the bounds of Fruit unsure. That costs these log odds, divided by the number of examples, or in full
 * if the name finds them anyway.
 */
const DOUBT = 4;
/** Below these log odds, no confidence is worth reporting. */
const UNLIKELY = -4;

const foundByName = new WeakMap<Lesson, { names: NameScorer; isFound: boolean }>();

/** What people have taught, by the full path of each term. */
export interface Teaching {
  lessons: ReadonlyMap<string, Lesson>;
  /** The terms that this very picture is an example or a counter-example of. */
  marks?: ReadonlyMap<string, boolean>;
}

export interface TagLimits {
  maxTags: number;
  minConfidence: number;
}

type Found = Map<Term, Required<Pick<Tag, 'confidence' | 'from'>>>;

/** A term's confidence comes from its name or from its examples, whichever is surer. */
export function chooseTags(
  names: NameScorer,
  picture: Float32Array,
  { lessons, marks }: Teaching,
  { maxTags, minConfidence }: TagLimits,
): Tag[] {
  const isWellTaught = ({ path }: Term): boolean =>
    (lessons.get(path)?.examples ?? 0) >= WELL_TAUGHT;
  const byName = names.confidences(picture, isWellTaught);
  const taught = new Map(
    [...byName.keys()].flatMap((term) => {
      const lesson = lessons.get(term.path);
      return lesson ? [[term, lesson] as const] : [];
    }),
  );
  const isChoice = new Set(names.questions.flat());
  const isOneThing = (term: Term): boolean => (taught.get(term)?.likeness ?? 0) > ONE_THING;
  const things = new Map<string | undefined, number>();
  for (const term of taught.keys())
    if (isOneThing(term) && taught.get(term)?.weights)
      things.set(branchOf(term), (things.get(branchOf(term)) ?? 0) + 1);
  const isInRange = (term: Term): boolean =>
    isOneThing(term) && (things.get(branchOf(term)) ?? 0) >= RANGE;

  const odds = new Map<Term, number>();
  for (const [term, lesson] of taught) {
    if (!lesson.weights) continue;
    const own = logOddsOf(scoreBy(lesson.weights, picture));
    const isSure = own < UNLIKELY || isChoice.has(term) || isInRange(term);
    const doubt = isSure
      ? 0
      : isFoundByName(names, term, lesson)
        ? DOUBT
        : isOneThing(term)
          ? 0
          : DOUBT / lesson.examples;
    odds.set(term, own - doubt);
  }
  const recognised = [...odds].filter(([, each]) => each > 0).map(([term]) => term);

  function isNameMisleading(term: Term): boolean {
    const lesson = taught.get(term);
    if (lesson?.against && sigmoid(logOddsOf(scoreBy(lesson.against, picture))) > VETO) return true;
    if (!lesson || !isWellTaught(term) || isChoice.has(term)) return false;
    const [isFound, isClear] = [
      isFoundByName(names, term, lesson),
      names.leadOverNonsense(term, picture) >= CLEAR_LEAD,
    ];
    if (!isInRange(term)) return !isFound && !isClear;
    return !isFound || !isClear || recognised.some((it) => areRivals(it, term));
  }

  const found: Found = new Map();
  for (const [term, confidence] of byName) {
    const told = confidence >= minConfidence && !isNameMisleading(term) ? confidence : 0;
    const shown = sigmoid(odds.get(term) ?? -Infinity);
    found.set(
      term,
      shown > told ? { confidence: shown, from: 'examples' } : { confidence: told, from: 'name' },
    );
  }
  for (const choices of names.questions) {
    if (!choices.every((term) => odds.has(term))) continue;
    softmax(choices.map((term) => odds.get(term)!)).forEach((confidence, at) =>
      found.set(choices[at]!, { confidence, from: 'examples' }),
    );
  }
  for (const term of marks?.size ? byName.keys() : []) {
    const mark = marks?.get(term.path);
    if (mark !== undefined) found.set(term, { confidence: Number(mark), from: 'examples' });
  }
  for (const choices of names.questions) keepOne(found, choices);

  return [...found]
    .filter(([, { confidence }]) => confidence >= minConfidence && confidence > 0)
    .sort(([, one], [, other]) => other.confidence - one.confidence)
    .slice(0, maxTags)
    .map(([{ name: label, path: term }, { confidence, from }]) => ({
      label,
      confidence: Number(confidence.toFixed(3)),
      term,
      source: 'model',
      from,
    }));
}

/** Whether a term's name alone finds its examples. */
function isFoundByName(names: NameScorer, term: Term, lesson: Lesson): boolean {
  if (foundByName.get(lesson)?.names !== names) {
    const finds = (sample: Float32Array): boolean =>
      (names.confidences(sample, () => false).get(term) ?? 0) >= 0.5;
    foundByName.set(lesson, {
      names,
      isFound: lesson.samples.filter(finds).length > lesson.samples.length / 2,
    });
  }
  return foundByName.get(lesson)?.isFound === true;
}

function areRivals(one: Term, other: Term): boolean {
  return branchOf(one) === branchOf(other) && !isWithin(one, other) && !isWithin(other, one);
}

/** Examples that are more likely right than wrong go before any name, which has only had to beat the other names. */
function keepOne(found: Found, choices: Term[]): void {
  const rankOf = (term: Term): number => {
    const { confidence = 0, from } = found.get(term) ?? {};
    return confidence + (from === 'examples' && confidence >= 0.5 ? 1 : 0);
  };
  const [, ...losers] = choices.toSorted((one, other) => rankOf(other) - rankOf(one));
  for (const term of losers) found.delete(term);
}
