import { stepOrder } from '../../assets/steps/custom-steps.ts';
import type { Temporal } from '../../platform/temporal/connection.ts';
import type { Catalog } from '../../storage/catalog/catalog.ts';
import { RUN_IS_OPEN, RUN_IS_BUSY } from '../../storage/catalog/conditions.ts';
import { readMarker, writeMarker } from '../../storage/catalog/markers.ts';
import type { Services } from '../services.ts';
import { ASSET_RUNS, IMPORT_RUNS, JOB_RUNS, PUBLISHING_RUNS, RUN_COLUMNS } from './run-kinds.ts';
import { syncSchedules } from './schedules.ts';
import { replaceLostRuns, replaceRun } from './sweep-lost.ts';
import { OutdatedWorkflows } from './sweep-outdated.ts';
import { WaitingRuns, CHECK_AT_ONCE } from './sweep-waiting.ts';
import { startWatchers, stopUnwantedWatchers } from './watchers.ts';

/**
 * Reconciles Temporal with the catalog and the configuration: replaces workflows that are missing
 * or were terminated, and sets up Schedules and watchers. Any number of processes may sweep.
 */
export class Sweep {
  readonly #services: Services;
  readonly #temporal: Temporal;
  readonly #waitingRuns: WaitingRuns;
  readonly #outdated: OutdatedWorkflows;
  /** The namespace and the version of the rules that this process has set up. */
  #setUpFor: string | undefined;

  constructor(services: Services, temporal: Temporal) {
    this.#services = services;
    this.#temporal = temporal;
    this.#waitingRuns = new WaitingRuns(services, temporal);
    this.#outdated = new OutdatedWorkflows(services, temporal);
  }

  /** If one part fails, such as a Schedule that Temporal refuses, the other parts still run. */
  async run(): Promise<'more' | void> {
    const [services, temporal] = [this.#services, this.#temporal];
    const namespaceId = await temporal.ready();
    await noticeNewNamespace(services.catalog, namespaceId);
    const results = await Promise.allSettled([
      replaceLostRuns(services, temporal, ASSET_RUNS),
      replaceLostRuns(services, temporal, IMPORT_RUNS),
      replaceLostRuns(services, temporal, JOB_RUNS),
      replaceLostRuns(services, temporal, PUBLISHING_RUNS),
      this.#outdated.repairSome(),
      this.#waitingRuns.lookForLost(),
      startWatchers(services, temporal),
      this.#setUp(namespaceId),
    ]);
    if (results.some((result) => result.status === 'fulfilled' && result.value === 'more'))
      return 'more';
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  async #setUp(namespaceId: string): Promise<void> {
    const wanted = `${namespaceId} ${this.#services.rules.version}`;
    if (this.#setUpFor === wanted) return;
    await stopUnwantedWatchers(this.#services, this.#temporal);
    await restartAtRemovedSteps(this.#services);
    await syncSchedules(this.#services, this.#temporal);
    this.#setUpFor = wanted;
  }
}

/** No worker polls for a step that has left the configuration, so its runs would wait for ever. */
async function restartAtRemovedSteps(services: Services): Promise<void> {
  const { catalog, config } = services;
  const stranded = await catalog.db
    .selectFrom('versions')
    .select(RUN_COLUMNS)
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
  for (const run of stranded) await replaceRun(services, ASSET_RUNS, run);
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
