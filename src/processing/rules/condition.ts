import { z } from 'zod';
import { oneOrMore } from '../../platform/config-values.ts';
import { fieldValue, textsOf, type Metadata } from '../../platform/metadata.ts';
import { cannotPlace, isInRange, readRange } from '../../platform/ranges.ts';
import { folderSegment } from './segment.ts';
import { fitsPattern } from './wildcard.ts';

/** What a rule may ask about an asset. The folder and the terms are unknown to early steps. */
export interface Facts {
  name: string;
  type: string | null;
  metadata: Metadata;
  /** The file's `width`, `height` and `bytes`, which a condition names as it does fields. */
  measures?: Metadata;
  folder?: string | null;
  terms?: string[];
  feed?: string | null;
}

const pattern = z
  .union([z.string(), z.number(), z.boolean()], 'expected text, a number, true or false')
  .transform((value) => String(value).trim())
  .pipe(z.string().min(1, 'expected some text; "*" stands for any value'));

const patterns = oneOrMore(pattern);

/** A comparison, or two dots beside a digit. Text such as `<none>` and `1, 2, 3...` is neither. */
const MEANT_AS_RANGE = /^(?!<.*>$)=?[<>≤≥]|\d\s*\.\.(?!\.)|(?<!\.)\.\.\s*[-+]?\d/;

/** A range that matched nothing would let an asset fall through to a laxer rule. */
export const patternOrRange = pattern.refine(
  (text) => !MEANT_AS_RANGE.test(text) || Boolean(readRange(text)?.intervals.length),
  {
    error: ({ input }) =>
      `"${String(input)}" is not a range of numbers or dates. Write it as ">=0.5", "10..20" or ` +
      '"<2030-03-14". To match it as text, put ? in place of its sign or of a dot',
  },
);

/** The patterns or ranges that each field must match one of. */
export const fieldConditionsSchema = z.record(z.string(), oneOrMore(patternOrRange));

/**
 * The `when:` of every kind of rule. Every given key must match. A list matches if any item does.
 */
export const conditionSchema = z.strictObject({
  name: patterns.optional().describe('Matches the whole original file name, with its extension'),
  word: patterns
    .optional()
    .describe(
      'Matches a whole word of the name. `SpringHero_v2.jpg` has `Spring`, `Hero`, `v`, ' +
        '`2` and `jpg`',
    ),
  type: patterns.optional().describe('Matches the media type that was detected from the bytes'),
  folder: patterns
    .optional()
    .describe('Matches assets in this folder or below it. `/Spring Sale` matches `/spring-sale`'),
  term: patterns
    .optional()
    .describe(
      'Matches assets with this term or one below it. `Kayak` and `Boats > Kayak` both ' +
        'name terms',
    ),
  feed: patterns.optional().describe('Matches the assets of this feed'),
  metadata: fieldConditionsSchema
    .optional()
    .describe(
      'Matches assets in which each named field has a matching value. For a list, one ' +
        'matching item is enough',
    ),
});

/** How a target or a subscription is limited to some assets. */
export const scopeFields = conditionSchema.pick({ folder: true, metadata: true }).shape;

export type Condition = z.output<typeof conditionSchema>;

/**
 * Replaces a key of `conditionSchema` that could never match for some kind of rule, so that using
 * it is a configuration error.
 */
export function notAllowedHere(reason: string): z.ZodOptional<z.ZodNever> {
  return z.never(`${reason}; use name, type or metadata`).optional();
}

export function matches(condition: Condition | undefined, facts: Facts): boolean {
  return matchesBy(fitsPatternOrRange, condition, facts);
}

/** Also true if only a value that a range cannot read keeps the condition from matching. */
export function mightMatch(condition: Condition | undefined, facts: Facts): boolean {
  return matchesBy(
    (wanted, value) => fitsPatternOrRange(wanted, value) || cannotPlace(wanted, value),
    condition,
    facts,
  );
}

function matchesBy(
  fitsField: (wanted: string, value: string) => boolean,
  condition: Condition | undefined,
  facts: Facts,
): boolean {
  if (!condition) return true;
  return (
    holds(condition.name, [facts.name], fitsPattern) &&
    holds(condition.word, wordsIn(facts.name), fitsPattern) &&
    holds(condition.type, textsOf(facts.type), fitsPattern) &&
    holds(condition.folder, textsOf(facts.folder), isInFolder) &&
    holds(condition.feed, textsOf(facts.feed), fitsPattern) &&
    holds(condition.term, facts.terms ?? [], isUnderTerm) &&
    Object.entries(condition.metadata ?? {}).every(([field, wanted]) =>
      holds(
        wanted,
        textsOf(fieldValue(facts.metadata, field) ?? fieldValue(facts.measures ?? {}, field)),
        fitsField,
      ),
    )
  );
}

/** `SpringHERO_v2.jpg` has the words Spring, HERO, v, 2 and jpg. */
function wordsIn(name: string): string[] {
  const boundary =
    /[^\p{L}\p{N}\p{M}]+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\p{L})(?=\p{N})|(?<=\p{N})(?=\p{L})/u;
  return textsOf(name.normalize().split(boundary));
}

function holds(
  wanted: string[] | undefined,
  values: string[],
  fits: (pattern: string, value: string) => boolean,
): boolean {
  if (!wanted) return true;
  return wanted.some((pattern) => values.some((value) => fits(pattern, value)));
}

function fitsPatternOrRange(wanted: string, value: string): boolean {
  return fitsPattern(wanted, value) || isInRange(wanted, value);
}

function isInFolder(pattern: string, folder: string): boolean {
  return startsWith(levelsOf(folder, '/'), levelsOf(pattern, /[/\\]/).map(asFolderPattern));
}

/** People write `Spring Sale` or `Spring S*` for the folder that was filed as `spring-sale`. */
function asFolderPattern(level: string): string {
  if (!/[*?]/.test(level)) return folderSegment(level);
  // Put a letter in place of each neighbouring wildcard, so that the text is normalised as it would
  // be inside a folder name.
  return level.replace(/[^*?]+/g, (text, start: number) => {
    const before = start > 0 ? 'x' : '';
    const after = start + text.length < level.length ? 'x' : '';
    const filed = folderSegment(before + text + after);
    return filed.slice(before.length, filed.length - after.length);
  });
}

/** A term may be named without its ancestors: `Kayak` finds `Boats > Kayak > Sea kayak`. */
function isUnderTerm(pattern: string, term: string): boolean {
  const wanted = levelsOf(pattern, '>');
  const levels = levelsOf(term, '>');
  return wanted.length > 0 && levels.some((_, start) => startsWith(levels.slice(start), wanted));
}

function levelsOf(path: string, separator: string | RegExp): string[] {
  return textsOf(path.split(separator));
}

function startsWith(levels: string[], wanted: string[]): boolean {
  return wanted.every((pattern, index) => {
    const level = levels[index];
    return level !== undefined && fitsPattern(pattern, level);
  });
}
