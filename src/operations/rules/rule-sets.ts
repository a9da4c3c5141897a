import type { Metadata } from '../../platform/metadata.ts';
import { moveExamples, taughtTerms } from '../../assets/teaching/examples.ts';
import { loadTaxonomy } from '../../processing/taxonomy/load-taxonomy.ts';
import { successorsOf } from '../../processing/taxonomy/successors.ts';
import { Taxonomy, type TermDefinition } from '../../processing/taxonomy/taxonomy.ts';
import { now, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import { THE_CATALOG, writeEntry } from '../../storage/catalog/journal.ts';
import { recipeOf } from '../../storage/catalog/results.ts';
import type { RuleSet, Timestamp } from '../../storage/catalog/tables.ts';
import type { Config } from '../services.ts';
import { differencesBetween } from './differences.ts';

/** The sections of `millrace.yaml` that the catalog keeps. So it does the taxonomy, and `access.selfApproval`. */
export const RULE_KEYS = [
  'filing',
  'businessRules',
  'renditions',
  'video',
  'lookup',
  'mapping',
  'customSteps',
  'approval',
  'checks',
  'spotChecks',
  'feeds',
  'galleries',
  'publish',
  'publicFields',
  'keepPosition',
  'timeZone',
  'expiryNotice',
  'hub',
] as const satisfies (keyof Config)[];

const MOST_AUDITED = 100;

/** Who asks for the jobs that follow a change of the rules. */
export const NEW_RULES = 'new rules';

/** The rules as people wrote them, with variables in place of secrets. */
export interface WrittenRules {
  sections: Metadata;
  /** Null for the starter taxonomy. */
  terms: TermDefinition[] | null;
}

/** What a process knows about the rules, besides those in its configuration. */
export interface RuleHistory {
  version: number;
  /** Why it cannot serve a feed, a step, a target or the lookup, by a name such as `feeds.vendor`. */
  lacks: Map<string, string>;
  /** Catches up with the catalog. Every transaction does so by itself. */
  refresh(db: Db): Promise<void>;
  /** The rules that existing assets may have been processed by, those in force included. */
  earlier(db: Db): Promise<(Config & { replacedAt?: Timestamp })[]>;
}

export async function taxonomyOf({ terms }: WrittenRules): Promise<Taxonomy> {
  return terms ? new Taxonomy(terms) : loadTaxonomy(undefined);
}

export function lockRules({ engine, db }: Tx, mode?: 'shared'): Promise<void> {
  return engine.lock(db, 'rules', mode);
}

/** Zero if the catalog has no rules yet. */
export async function versionInForce(db: Db): Promise<number> {
  const { version } = await db
    .selectFrom('ruleSets')
    .select((eb) => eb.fn.max('version').as('version'))
    .executeTakeFirstOrThrow();
  return version ?? 0;
}

export function findRuleSet(db: Db, version: number): Promise<RuleSet> {
  return db
    .selectFrom('ruleSets')
    .selectAll()
    .where('version', '=', version)
    .executeTakeFirstOrThrow();
}

/** The latest version that had just these rules. */
export async function versionWith(db: Db, rules: WrittenRules): Promise<number | undefined> {
  const row = await db
    .selectFrom('ruleSets')
    .select('version')
    .where('digest', '=', recipeOf('rules', rules))
    .orderBy('version', 'desc')
    .executeTakeFirst();
  return row?.version;
}

/** The last version that every asset was in line with, and all since. */
export async function versionsToCatchUpFrom(
  db: Db,
): Promise<Pick<RuleSet, 'version' | 'appliedAt'>[]> {
  const caughtUp = db
    .selectFrom('ruleSets')
    .select((eb) => eb.fn.max('version').as('version'))
    .where('isCaughtUp', '=', 1);
  return db
    .selectFrom('ruleSets')
    .select(['version', 'appliedAt'])
    .where('version', '>=', caughtUp)
    .orderBy('version')
    .execute();
}

/** Puts rules in force. `from` is the host and the file that they come from. */
export async function addRuleSet(
  tx: Tx,
  rules: WrittenRules,
  { from, atStart = false }: { from: string; atStart?: boolean },
): Promise<number> {
  const version = (await versionInForce(tx.db)) + 1;
  await tx.db
    .insertInto('ruleSets')
    .values({
      version,
      digest: recipeOf('rules', rules),
      rules,
      appliedBy: tx.actor,
      appliedAt: now(),
      startedFrom: atStart ? from : null,
      isCaughtUp: version === 1 ? 1 : 0,
    })
    .execute();
  if (version === 1) return version;
  const before = await findRuleSet(tx.db, version - 1);
  const successors = successorsOf(await taxonomyOf(before.rules), await taxonomyOf(rules));
  for (const term of await taughtTerms(tx.db)) {
    const successor = successors.get(term);
    if (successor) await moveExamples(tx, term, successor);
  }
  const changes = differencesBetween(before.rules, rules).slice(0, MOST_AUDITED);
  await writeEntry(tx, 'rules_applied', THE_CATALOG, { version, file: from, changes });
  return version;
}

export async function updateRuleSet(
  { db }: Tx,
  version: number,
  changes: Partial<Pick<RuleSet, 'jobId' | 'isCaughtUp'>>,
): Promise<void> {
  await db.updateTable('ruleSets').set(changes).where('version', '=', version).execute();
}
