import type { Term } from '../../taxonomy/taxonomy.ts';
import type { Tag } from '../tagger.ts';
import { logOddsOf, scoreBy, type Lesson } from './by-example.ts';
import { branchOf, type NameScorer } from './by-name.ts';
import { sigmoid, softmax } from './statistics.ts';

/** From this many examples, a term is known by them more than by its name. */
const WELL_TAUGHT = 3;
/** Examples that are this alike show one thing, such as a product, and not a kind of thing. */
const ONE_THING = 0.8;
/** A picture that is this likely to be of a kind with the counter-examples does not get the term for its name. */
const VETO = 0.85;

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
  const odds = new Map<Term, number>();
  for (const term of byName.keys()) {
    const weights = lessons.get(term.path)?.weights;
    if (weights) odds.set(term, logOddsOf(scoreBy(weights, picture)));
  }
  const recognised = [...odds].filter(([, each]) => each > 0).map(([term]) => term);

  function isNameMisleading(term: Term): boolean {
    const lesson = lessons.get(term.path);
    if (lesson?.against && sigmoid(logOddsOf(scoreBy(lesson.against, picture))) > VETO) return true;
    // Look-alike products have names that are alike too.
    const isOneThing = isWellTaught(term) && (lesson?.likeness ?? 0) > ONE_THING;
    return isOneThing && recognised.some((it) => it !== term && branchOf(it) === branchOf(term));
  }

  const found: Found = new Map();
  for (const [term, confidence] of byName) {
    const named = confidence >= minConfidence && !isNameMisleading(term) ? confidence : 0;
    const shown = sigmoid(odds.get(term) ?? -Infinity);
    found.set(
      term,
      shown > named ? { confidence: shown, from: 'examples' } : { confidence: named, from: 'name' },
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

/** Examples that are more likely right than wrong go before any name, which has only had to beat the other names. */
function keepOne(found: Found, choices: Term[]): void {
  const rankOf = (term: Term): number => {
    const { confidence = 0, from } = found.get(term) ?? {};
    return confidence + (from === 'examples' && confidence >= 0.5 ? 1 : 0);
  };
  const [, ...losers] = choices.toSorted((one, other) => rankOf(other) - rankOf(one));
  for (const term of losers) found.delete(term);
}
