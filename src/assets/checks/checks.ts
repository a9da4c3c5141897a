import { fieldValue, textsOf } from '../../platform/metadata.ts';
import { mightMatch, type Facts } from '../../processing/rules/condition.ts';
import { unmetParts } from '../../processing/rules/explain.ts';
import { factsOf, metadataOf } from '../metadata/layers.ts';
import { stepOf, type VersionRecord } from '../records/records.ts';
import type { Config } from '../services.ts';
import { MEASURES, UNMEASURED, type Check, type Measure } from './config.ts';

export interface FailedCheck {
  name: string;
  reason: string;
  /** It could not be made. That keeps a rule from approving, but rejects nothing. */
  isUnmade?: true;
}

/** A measure is absent until it has been taken, and null if it does not apply. */
export type Quality = Partial<Record<Measure, number | null>>;

const NAMES: Record<Measure, string> = {
  sharpness: 'sharpness',
  whiteBackground: 'white background score',
  watermark: 'watermark score',
  matchesTitle: 'match with the title',
};

type Measured = Omit<VersionRecord, 'steps'>;

export function titleOf(record: Measured): string {
  return textsOf(fieldValue(metadataOf(record), 'title'))[0] ?? '';
}

/** Only a still picture has measures. A match with an earlier title does not count. */
export function qualityOf(record: Measured): Quality {
  const { type, width, quality, titleMatch } = record.version;
  if (!type?.startsWith('image/') || !width) return UNMEASURED;
  const title = titleOf(record);
  if (title === '') return { ...quality, matchesTitle: null };
  return titleMatch?.title === title ? { ...quality, matchesTitle: titleMatch.score } : quality;
}

/** A check goes by the file's own size, whatever a sender calls `width`, `height` or `bytes`. */
function checkedFactsOf(record: Measured): Facts {
  const facts = factsOf(record);
  const fields = Object.entries(facts.metadata).filter(
    ([field]) => !Object.hasOwn(facts.measures ?? {}, field.toLowerCase()),
  );
  return { ...facts, metadata: Object.fromEntries(fields) };
}

/** With `lacksTerms`, a check about terms is taken to apply. */
function checksFor({ checks }: Config, facts: Facts, lacksTerms: boolean): [string, Check][] {
  return [...checks].filter(([, { when }]) =>
    mightMatch(lacksTerms ? { ...when, term: undefined } : when, facts),
  );
}

/** The measures that some check may ask of a version, and that have not been taken. */
export function missingMeasures(config: Config, record: Measured): Measure[] {
  if (config.checks.size === 0) return [];
  const quality = qualityOf(record);
  const asked = checksFor(config, checkedFactsOf(record), true).map(
    ([, check]) => check.require.quality,
  );
  return MEASURES.filter((it) => quality[it] === undefined && asked.some((each) => each?.[it]));
}

export function failedChecksOf(config: Config, record: VersionRecord): FailedCheck[] {
  if (config.checks.size === 0) return [];
  const [facts, quality] = [checkedFactsOf(record), qualityOf(record)];
  const lacksTerms = stepOf(record, 'tag')?.deferred === 1;
  return checksFor(config, facts, lacksTerms).flatMap(
    ([name, { when, require }]): FailedCheck | [] => {
      const { quality: ranges = {}, ...condition } = require;
      const asked = MEASURES.filter((it) => ranges[it] && quality[it] !== null);
      const lacking = asked.filter((it) => quality[it] === undefined).map((it) => NAMES[it]);
      const taken = asked.filter((it) => quality[it] !== undefined);
      const byName = <Value>(valueOf: (measure: Measure) => Value): Record<string, Value> =>
        Object.fromEntries(taken.map((it) => [NAMES[it], valueOf(it)]));
      const unmet = [
        ...unmetParts(lacksTerms ? { ...condition, term: undefined } : condition, facts),
        ...unmetParts(
          { metadata: byName((it) => ranges[it] ?? []) },
          { ...facts, metadata: byName((it) => quality[it] ?? null) },
        ),
      ];
      // Two wrong titles can score the same, and whoever accepted one has not seen the other.
      if (unmet.some((it) => it.includes(NAMES.matchesTitle)))
        unmet.push(`The title is "${titleOf(record)}".`);
      const isUnsure = lacksTerms && when?.term !== undefined;
      if (unmet.length > 0 && !isUnsure) return { name, reason: unmet.join(' ') };
      if (lacksTerms && (condition.term ?? unmet[0])) lacking.push('terms');
      if (lacking.length === 0) return [];
      return {
        name,
        reason: `It could not be checked, for want of its ${lacking.join(' and ')}.`,
        isUnmade: true,
      };
    },
  );
}
