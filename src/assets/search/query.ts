import type { TokenGroups } from '../../storage/catalog/catalog.ts';
import {
  isUnspaced,
  pairOf,
  wordsIn,
  anyFormOf,
  singularAndPluralOf,
  phraseTokensOf,
  codeTokensOf,
} from '../indexing/words.ts';

export interface TextQuery {
  wanted: TokenGroups;
  /** A match must meet none of these. */
  unwanted: TokenGroups[];
  /** What closer and closer matches also have: the very words in their order, and then whole codes. */
  closer: TokenGroups[];
}

/** A word or a quoted phrase, with or without a minus before it. Phones type curly quotes. */
const TERM = /(?<minus>(?<!\S)-)?(?:["“„«](?<quoted>[^"“”»]*)["“”»]?|(?<plain>[^\s"“„«]+))/gu;

/** Reads what was typed into a search box. */
export function parseQuery(query: string): TextQuery {
  const parsed: TextQuery = { wanted: [], unwanted: [], closer: [] };
  const [typed, codes]: [string[], string[]] = [[], []];

  for (const { groups = {} } of query.matchAll(TERM)) {
    const { minus, quoted, plain = '' } = groups;
    const words = wordsIn(quoted ?? plain);
    const last = words.at(-1);
    if (last === undefined) continue;
    const isPhrase = (minus ?? quoted) !== undefined && words.length > 1;
    const forms =
      quoted !== undefined
        ? (word: string): string[] => [word]
        : minus
          ? singularAndPluralOf
          : anyFormOf;
    const tokens = isPhrase
      ? phraseTokensOf(words).map((token) => [token])
      : eachWord(words, forms);
    const isPrefix = plain.endsWith('*') && !isUnspaced(last) && !isPhrase;
    if (isPrefix) tokens.splice(-1, 1, [`${last}*`, ...forms(last)]);
    if (minus) parsed.unwanted.push(tokens);
    else parsed.wanted.push(...tokens);
    if (minus) continue;
    typed.push(...(isPrefix ? words.slice(0, -1) : words));
    if (!isPrefix) codes.push(...codeTokensOf(quoted ?? plain));
  }
  const required = new Set(parsed.wanted.flatMap((anyOf) => (anyOf.length === 1 ? anyOf : [])));
  const literal = typed.length === 1 ? typed : phraseTokensOf(typed);
  parsed.closer = [literal.filter((token) => !required.has(token)), codes]
    .filter((tokens) => tokens.length > 0)
    .map((tokens) => tokens.map((token) => [token]));
  return parsed;
}

/** Characters that were typed with no space between them must also be found side by side. */
function eachWord(words: string[], anyForm: (word: string) => string[]): TokenGroups {
  return words.flatMap((word, index) => {
    if (!isUnspaced(word)) return [anyForm(word)];
    const [before = '', after = ''] = [words[index - 1], words[index + 1]];
    if (isUnspaced(after)) return [[pairOf(word, after)]];
    return isUnspaced(before) ? [] : [[word]];
  });
}
