import { z } from 'zod';
import { oneOrMore } from '../../platform/config-values.ts';
import { fieldValue, textsOf, type Metadata } from '../../platform/metadata.ts';
import type { Tag } from '../tagging/tagger.ts';
import { headingsIn, questionOf } from './one-of.ts';
import { isWithin, levelsOf, type Taxonomy, type Term } from './taxonomy.ts';
import { foldWording } from './wording.ts';

export const mappingConfigSchema = z
  .strictObject({
    threshold: z
      .number()
      .min(0)
      .max(1)
      .default(0.5)
      .describe(
        'The confidence that a tag needs to become a term. By default it must be more likely ' +
          'right than wrong',
      ),
    fields: z
      .union([z.tuple([]), oneOrMore(z.string().min(1))])
      .default(['category'])
      .describe('The metadata fields that are mapped, besides `keywords` and `keywordPaths`'),
    oneOf: z
      .union([z.tuple([]), oneOrMore(z.string().min(1))])
      .default([])
      .describe(
        'Branches that are questions of their own, such as the type of shot. A picture gets ' +
          'at most one term of each',
      ),
  })
  .prefault({});

export type MappingConfig = z.output<typeof mappingConfigSchema>;

export interface Mapping {
  /** Full paths, sorted. A term is left out if one of its descendants is included. */
  terms: string[];
  /** Confident tags and keywords that match no term, or are ambiguous between several. */
  unmappedTags: string[];
}

/** A tag, keyword or field value of an asset, and the terms that it could mean. */
interface Mention {
  text: string;
  candidates: Term[];
  /** For a tag: its confidence, or 2 if a person gave it. */
  rank?: number;
}

export function mapTerms(
  taxonomy: Taxonomy,
  { tags, metadata }: { tags: readonly Tag[]; metadata: Metadata },
  config: MappingConfig,
): Mapping {
  const confident = tags.filter((tag) => tag.confidence >= config.threshold);
  const tagsAndKeywords = [
    ...confident.map((tag) => tagMention(taxonomy, tag)),
    ...keywordMentions(taxonomy, metadata),
  ];
  const fieldTexts = config.fields.flatMap((field) => textsOf(fieldValue(metadata, field)));
  const mentions = [...tagsAndKeywords, ...fieldTexts.flatMap((text) => listed(taxonomy, text))];

  const certain = new Set(mentions.flatMap(({ candidates }) => soleMeaning(candidates) ?? []));
  const meaningOf = ({ candidates }: Mention): Term | undefined =>
    soleMeaning(candidates) ?? soleMeaning(withinAny(candidates, [...certain]));

  const terms = [...new Set(mentions.flatMap((mention) => meaningOf(mention) ?? []))];
  const headings = headingsIn(taxonomy, config.oneOf);
  const narrowest = terms.filter(
    (term) =>
      !headings.includes(term) && !terms.some((other) => other !== term && isWithin(other, term)),
  );
  // Of several answers to one question, a person's tag stands, then what the sender said, then the surest tag.
  const rankOf = (term: Term): number =>
    Math.max(...mentions.filter((it) => meaningOf(it) === term).map(({ rank = 1.5 }) => rank));
  const answers = headings.flatMap((heading) =>
    narrowest
      .filter((term) => questionOf(term, headings) === heading)
      .sort((one, other) => rankOf(other) - rankOf(one))
      .slice(0, 1),
  );
  const kept = narrowest.filter((term) => !questionOf(term, headings) || answers.includes(term));
  const unmapped = tagsAndKeywords.filter((mention) => !meaningOf(mention));
  return {
    terms: kept.map((term) => term.path).sort(),
    unmappedTags: [...new Map(unmapped.map(({ text }) => [foldWording(text), text])).values()],
  };
}

function tagMention(taxonomy: Taxonomy, tag: Tag): Mention {
  const scored = tag.term === undefined ? undefined : taxonomy.get(tag.term);
  const candidates = scored ? [scored] : taxonomy.find(tag.label);
  return { text: tag.label, candidates, rank: tag.source === 'person' ? 2 : tag.confidence };
}

function keywordMentions(taxonomy: Taxonomy, metadata: Metadata): Mention[] {
  const paths = textsOf(fieldValue(metadata, 'keywordPaths'));
  // Photo software repeats each path's last level as a flat keyword, which says less than the path.
  const leaves = new Set(paths.map((path) => foldWording(levelsOf(path).at(-1) ?? '')));
  const keywords = textsOf(fieldValue(metadata, 'keywords'))
    .flatMap((text) => listed(taxonomy, text))
    .filter(({ text }) => !leaves.has(foldWording(text)));
  return [...paths.flatMap((path) => pathMentions(taxonomy, path)), ...keywords];
}

/** Matches the whole value as one term, or else splits it as a list such as `dog, beach`. */
function listed(taxonomy: Taxonomy, value: string): Mention[] {
  const whole = taxonomy.find(value);
  if (whole.length > 0) return [{ text: value, candidates: whole }];
  return textsOf(value.split(/[,;]/)).map((text) => ({ text, candidates: taxonomy.find(text) }));
}

/**
 * A path may come from a different hierarchy, so it is matched level by level. Once a level matches
 * a term, later levels can match only below that term, so `Places|Turkey` does not match the bird.
 */
function pathMentions(taxonomy: Taxonomy, path: string): Mention[] {
  const whole = taxonomy.find(path);
  if (whole.length > 0) return [{ text: path, candidates: whole }];

  let reached: Term[] = [];
  let matches: Term[] = [];
  for (const level of levelsOf(path)) {
    const named = taxonomy.find(level);
    matches = reached.length === 0 ? named : withinAny(named, reached);
    if (matches.length > 0) reached = matches;
  }
  const deepest = { text: path, candidates: reached };
  return matches.length > 0 ? [deepest] : [deepest, { text: path, candidates: [] }];
}

function withinAny(terms: Term[], branches: Term[]): Term[] {
  return terms.filter((term) => branches.some((branch) => isWithin(term, branch)));
}

/**
 * Returns the candidate that is correct whichever was meant: the only one, or the ancestor of all
 * the others.
 */
function soleMeaning(candidates: Term[]): Term | undefined {
  return candidates.find((branch) => candidates.every((term) => isWithin(term, branch)));
}
