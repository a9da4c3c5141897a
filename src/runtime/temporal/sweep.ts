import type { Run } from '../../../workflows/contract.ts';
import { commit } from '../../assets/life-cycle/commit.ts';
import { ofVersion } from '../../assets/records/records.ts';
import { inOpenRun } from '../../assets/runs/runs.ts';
import { stepOrder } from '../../assets/steps/custom-steps.ts';
import { restageAfterNewRules } from '../../operations/jobs/restage.ts';
import { isRunning, type Temporal } from '../../platform/temporal/connection.ts';
import { now, type Catalog } from '../../storage/catalog/catalog.ts';
import { RUN_IS_OPEN, RUN_IS_BUSY, RUN_IS_WAITING } from '../../storage/catalog/conditions.ts';
import { readMarker, writeMarker } from '../../storage/catalog/markers.ts';
import type { Version } from '../../storage/catalog/tables.ts';
import type { Services } from '../services.ts';
import { syncSchedules } from './schedules.ts';
import { restartLostImports, restartLostJobs, restartLostPublishing } from './sweep-other-work.ts';
import { OutdatedWorkflows } from './sweep-outdated.ts';
import { WaitingRuns, CHECK_AT_ONCE } from './sweep-waiting.ts';
import { startWatchers, stopUnwantedWatchers } from './watchers.ts';

const BATCH = 50;
const LONGEST_GAP_MS = 3_600_000;

type OpenRun = Pick<Version, 'assetId' | 'arrival' | 'run' | 'workflowId' | 'runStartedAt'>;

/**
 * Reconciles Temporal with the catalog and the configuration: replaces workflows that are missing
 * or were terminated, and sets up Schedules and watchers. Any number of processes may sweep.
 */
export class Sweep {
  readonly #services: Services;
  readonly #temporal: Temporal;
  readonly #waitingRuns: WaitingRuns;
  readonly #outdated: OutdatedWorkflows;
  /** The id of the namespace that this process has set up. */
  #setUpIn: string | undefined;

  constructor(services: Services, temporal: Temporal) {
    this.#services = services;
    this.#temporal = temporal;
    this.#waitingRuns = new WaitingRuns(services, temporal);
    this.#outdated = new OutdatedWorkflows(services, temporal);
  }

  /** If one part fails, such as a Schedule that Temporal refuses, the other parts still run. */
  async run(): Promise<'more' | void> {
    const [services, temporal] = [this.#services, this.#temporal];
    const { catalog, config } = services;
    const namespaceId = await temporal.ready();
    await noticeNewNamespace(catalog, namespaceId);
    const results = await Promise.allSettled([
      restartLostAssets(services, temporal),
      this.#outdated.repairSome(),
      this.#waitingRuns.lookForLost(),
      restartLostImports(catalog, temporal),
      restartLostJobs(catalog, temporal),
      restartLostPublishing(catalog, temporal, config),
      startWatchers(services, temporal),
      this.#setUp(namespaceId),
    ]);
    if (results.some((result) => result.status === 'fulfilled' && result.value === 'more'))
      return 'more';
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  async #setUp(namespaceId: string): Promise<void> {
    if (this.#setUpIn === namespaceId) return;
    await stopUnwantedWatchers(this.#services, this.#temporal);
    await restartAtRemovedSteps(this.#services);
    await restageAfterNewRules(this.#services);
    await syncSchedules(this.#services, this.#temporal);
    this.#setUpIn = namespaceId;
  }
}

/**
 * Each run is claimed in the catalog before it is looked up, so that only one process does that.
 */
async function restartLostAssets(services: Services, temporal: Temporal): Promise<'more' | void> {
  const { catalog, config, log } = services;
  const due = await dueRuns(catalog, config.sweepEvery);
  for (const open of due) {
    if (!(await claim(catalog, open, config.sweepEvery))) continue;
    if (await isRunning(temporal, open.workflowId)) {
      await stopCheckingIfWaiting(catalog, open);
      continue;
    }
    const run = { assetId: open.assetId, arrival: open.arrival, number: open.run };
    if (await restart(services, run))
      log.warn({ asset: run.assetId, workflow: open.workflowId }, 'Replaced a lost workflow');
  }
  return due.length === BATCH ? 'more' : undefined;
}

/** Returns whether the run was still open. The new one has the same priority. */
async function restart(services: Services, run: Run): Promise<boolean> {
  const outcome = await services.catalog.write((tx) =>
    inOpenRun(tx, services, run, ({ state }) =>
      commit(tx, services, state, { type: 'restart', arrival: run.arrival }),
    ),
  );
  return typeof outcome !== 'string';
}

/** No worker polls for a step that has left the configuration, so its runs would wait for ever. */
async function restartAtRemovedSteps(services: Services): Promise<void> {
  const { catalog, config } = services;
  const stranded = await catalog.db
    .selectFrom('versions')
    .select(['assetId', 'arrival', 'run as number'])
    .where(RUN_IS_BUSY)
    .where((eb) =>
      eb.exists(
        eb
          .selectFrom('steps')
          .select('steps.name')
          .whereRef('steps.assetId', '=', 'versions.assetId')
          .whereRef('steps.arrival', '=', 'versions.arrival')
          .where('steps.state', 'in', ['pending', 'running'])
          .where('steps.name', 'not in', stepOrder(config.customSteps)),
      ),
    )
    .execute();
  for (const run of stranded) await restart(services, run);
}

async function stopCheckingIfWaiting({ db }: Catalog, open: OpenRun): Promise<void> {
  await db
    .updateTable('versions')
    .set({ checkAt: null })
    .where(ofVersion(open))
    .where('run', '=', open.run)
    .where(RUN_IS_WAITING)
    .execute();
}

/**
 * A new namespace has none of the catalog's workflows, so every open run is checked immediately.
 */
async function noticeNewNamespace(catalog: Catalog, id: string): Promise<void> {
  if ((await readMarker(catalog.db, 'namespace')) === id) return;
  await catalog.write(async ({ db }) => {
    await db.updateTable('versions').set(CHECK_AT_ONCE).where(RUN_IS_OPEN).execute();
    await writeMarker(db, 'namespace', id);
  });
}

/**
 * Returns the runs due for a check. It skips those still in the outbox, which have no workflow yet.
 */
function dueRuns({ db }: Catalog, everyMs: number): Promise<OpenRun[]> {
  return db
    .selectFrom('versions')
    .select(['assetId', 'arrival', 'run', 'workflowId', 'runStartedAt'])
    .where('checkAt', '<=', now(-everyMs))
    .where((eb) =>
      eb.not(
        eb.exists(
          eb.selectFrom('outbox').select('seq').whereRef('workflowId', '=', 'versions.workflowId'),
        ),
      ),
    )
    .orderBy('checkAt')
    .limit(BATCH)
    .execute();
}

/** The longer a run has waited, the less often it is checked, so a large backlog costs little. */
async function claim({ db }: Catalog, open: OpenRun, everyMs: number): Promise<boolean> {
  const ageMs = Date.now() - Date.parse(open.runStartedAt);
  const claimed = await db
    .updateTable('versions')
    .set({ checkAt: now(Math.min(ageMs / 10, LONGEST_GAP_MS)) })
    .where(ofVersion(open))
    .where('run', '=', open.run)
    .where('checkAt', '<=', now(-everyMs))
    .executeTakeFirst();
  return claimed.numUpdatedRows > 0;
}
