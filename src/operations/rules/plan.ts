import { randomInt } from 'node:crypto';
import { pick } from '../../assets/records/state.ts';
import type { Json } from '../../platform/metadata.ts';
import { taughtTerms } from '../../assets/teaching/examples.ts';
import { scoreStored } from '../../assets/teaching/score-stored.ts';
import { successorsOf } from '../../processing/taxonomy/successors.ts';
import { withScoring, type TrialScoring } from './trial-scoring.ts';
import { placeOf } from '../../outlets/publishing/config.ts';
import type { Change } from '../../assets/approval/changes.ts';
import { readStates, withPublications } from '../../assets/life-cycle/load.ts';
import { allTimeTotals } from '../../assets/steps/step-totals.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import { liveProcesses } from '../processes.ts';
import type { Config, Services } from '../services.ts';
import { differencesBetween } from './differences.ts';
import { concernsAssets, CONSEQUENCES, impactOn, type Consequence, type Impact } from './impact.ts';
import { findRuleSet, versionInForce, versionWith, type WrittenRules } from './rule-sets.ts';

/** After this long, the assets that have been looked at stand for the rest. */
const LONGEST_MS = 25_000;
const ASSETS_A_QUERY = 200;
const EXAMPLES_OF_EACH = 3;

/** What an estimate assumes where nothing has been measured: a step's work, and Temporal's share of a run. */
const STEP_MS = 300;
const RUN_MS = 100;
const STEPS_AT_ONCE = 2;
/** Saving a changed asset and its search entry, in multiples of the time to look at it. */
const COST_OF_SAVING = 4;

export interface Plan {
  /** The version in force. */
  version: number;
  isNew: boolean;
  differences: Change[];
  /** Settings that running processes have otherwise, and read only at start-up. */
  needRestart: string[];
  /** Places that no target publishes to any more, each with where its target has gone. Their files stay. */
  leftPlaces: { target: string; from: string; to: string | null }[];
  /** Terms with examples that go, each with the term that its examples follow to. */
  taughtTerms: { from: string; to: string | null }[];
  /** Null if every asset was looked at. Otherwise the counts are estimates from this many. */
  sample: number | null;
  counts: Record<'assets' | 'affected' | Consequence, number>;
  /** How many assets each step runs for. */
  steps: Record<string, number>;
  /** How many assets each check catches. */
  checks: Record<string, number>;
  examples: { id: string; path: string | null; change: Consequence; before: Json; after: Json }[];
  estimatedSeconds: number;
}

export interface ProposedFile {
  config: Config;
  rules: WrittenRules;
  checksums: Record<string, string>;
}

/** Says what applying a file would do. It changes nothing. */
export async function planRules(
  services: Services,
  file: ProposedFile,
  longestMs = LONGEST_MS,
): Promise<Plan> {
  const {
    catalog: { db },
    rules,
  } = services;
  const version = await versionInForce(db);
  const isNew = (await versionWith(db, file.rules)) !== version;
  const earlier = await rules.earlier(db);
  const processes = await liveProcesses(db);
  const needRestart = processes.flatMap(({ checksums }) =>
    Object.keys({ ...checksums, ...file.checksums }).filter(
      // A secret that only one side has belongs to a rule that comes or goes.
      (key) =>
        checksums[key] !== file.checksums[key] &&
        (/^\w+$/.test(key) || (key in checksums && key in file.checksums)),
    ),
  );
  const successors = successorsOf((earlier.at(-1) ?? file.config).taxonomy, file.config.taxonomy);
  const taught = await taughtTerms(db);
  for (const [from, to] of successors) if (taught.includes(to)) successors.delete(from);
  const survey = await withScoring(services, file.config, earlier, successors, (scoring) =>
    surveyAssets(db, { config: file.config, earlier, scoring }, longestMs),
  );
  const workers = Math.max(1, processes.filter(({ queues }) => queues.length > 0).length);
  return {
    version,
    isNew,
    differences: differencesBetween((await findRuleSet(db, version)).rules, file.rules),
    needRestart: [...new Set(needRestart)],
    taughtTerms: taught
      .filter(
        (term) =>
          earlier.at(-1)?.taxonomy.get(term) && file.config.taxonomy.get(term)?.path !== term,
      )
      .map((from) => ({ from, to: successors.get(from) ?? null })),
    leftPlaces: leftPlaces(earlier.at(-1) ?? file.config, file.config),
    ...pick(survey, ['sample', 'counts', 'steps', 'checks', 'examples']),
    estimatedSeconds: await estimateSeconds(db, survey, file.config, workers),
  };
}

function leftPlaces(before: Config, { publish }: Config): Plan['leftPlaces'] {
  const kept = [...publish.values()].map(placeOf);
  return [...before.publish]
    .filter(([, target]) => !kept.includes(placeOf(target)))
    .map(([name, target]) => {
      const moved = publish.get(name);
      return { target: name, from: placeOf(target), to: moved ? placeOf(moved) : null };
    });
}

interface Survey extends Pick<Plan, 'sample' | 'counts' | 'steps' | 'checks' | 'examples'> {
  targets: Record<string, number>;
  /** How long it would take to look at every asset. */
  passMs: number;
}

async function surveyAssets(
  db: Db,
  { config, earlier, scoring }: { config: Config; earlier: Config[]; scoring?: TrialScoring },
  longestMs: number,
): Promise<Survey> {
  const { total, lastSeq } = await db
    .selectFrom('assets')
    .select((eb) => [eb.fn.countAll<number>().as('total'), eb.fn.max('seq').as('lastSeq')])
    .executeTakeFirstOrThrow();
  const [counts, steps, checks, targets] = [new Tally(), new Tally(), new Tally(), new Tally()];
  const examples: Plan['examples'] = [];
  const began = performance.now();
  let seen = 0;
  for (const seqs of concernsAssets(config, earlier) ? inScatteredOrder(lastSeq ?? 0) : []) {
    const assets = await db.selectFrom('assets').selectAll().where('seq', 'in', seqs).execute();
    assets.sort((one, other) => seqs.indexOf(one.seq) - seqs.indexOf(other.seq));
    const scores =
      scoring &&
      (await scoreStored(
        db,
        scoring,
        assets.map(({ id }) => id),
      ));
    for (const state of await withPublications(db, await readStates(db, assets))) {
      // Titles take long to measure, so time can run out within a page.
      if (scoring && seen > 0 && performance.now() - began > longestMs) break;
      seen++;
      await scoring?.measureTitleOf(state);
      const impact = impactOn(state, config, { earlier, scores: scores?.get(state.asset.id) });
      const found = Object.entries(impact.consequences) as [Consequence, BeforeAndAfter][];
      counts.add(found.length > 0 ? ['affected', ...found.map(([name]) => name)] : []);
      steps.add(impact.steps);
      checks.add(impact.checks);
      targets.add(impact.targets);
      const { id, path } = state.asset;
      for (const [change, { from: before, to: after }] of found)
        if ((counts.get(change) ?? 0) <= EXAMPLES_OF_EACH)
          examples.push({ id, path, change, before, after });
    }
    if (seen > 0 && performance.now() - began > longestMs) break;
  }

  const isSample = seen > 0 && seen < total;
  const scale = isSample ? total / seen : 1;
  const none = Object.fromEntries(Object.keys(CONSEQUENCES).map((name) => [name, 0]));
  return {
    sample: isSample ? seen : null,
    counts: { assets: total, affected: 0, ...none, ...counts.times(scale) } as Plan['counts'],
    steps: steps.times(scale),
    checks: checks.times(scale),
    targets: targets.times(scale),
    examples,
    passMs: (performance.now() - began) * scale,
  };
}

type BeforeAndAfter = NonNullable<Impact['consequences'][Consequence]>;

class Tally extends Map<string, number> {
  add(names: string[]): void {
    for (const name of names) this.set(name, (this.get(name) ?? 0) + 1);
  }

  times(scale: number): Record<string, number> {
    return Object.fromEntries([...this].map(([name, count]) => [name, Math.round(count * scale)]));
  }
}

/** The numbers up to `last`, in pages, shuffled so that the pages so far are always a random sample. */
function* inScatteredOrder(last: number): Generator<number[]> {
  const numbers = Int32Array.from({ length: last }, (_, index) => index + 1);
  for (let left = last; left > 0;) {
    const page: number[] = [];
    while (left > 0 && page.length < ASSETS_A_QUERY) {
      const at = randomInt(left--);
      page.push(numbers[at] ?? 0);
      numbers[at] = numbers[left] ?? 0;
    }
    yield page;
  }
}

/** The job's own pass, the workers' steps and each target's rate limit go on side by side. */
async function estimateSeconds(
  db: Db,
  { counts, steps, targets, passMs }: Survey,
  config: Config,
  workers: number,
): Promise<number> {
  const totalsOf = await allTimeTotals(db);
  const workMs = Object.entries(steps).reduce((sum, [name, count]) => {
    const { finished, workMs: spent } = totalsOf(name);
    return sum + count * (finished > 0 ? spent / finished : STEP_MS);
  }, 0);
  const publications = Object.values(targets).reduce((sum, count) => sum + count, 0);
  const runs = counts.needRenditions + counts.needSteps + counts.needApprovals + publications;
  const limits = Object.entries(targets).map(
    ([name, count]) => (1000 * count) / (config.publish.get(name)?.perSecond ?? Infinity),
  );
  const ownMs = passMs * (1 + (COST_OF_SAVING * counts.affected) / Math.max(1, counts.assets));
  return Math.ceil(
    Math.max(ownMs + (workMs / STEPS_AT_ONCE + runs * RUN_MS) / workers, ...limits) / 1000,
  );
}
