import { changeAsset } from '../../assets/life-cycle/commit.ts';
import { ofVersion } from '../../assets/records/records.ts';
import { inOpenRun } from '../../assets/runs/runs.ts';
import { runningJobs } from '../../operations/jobs/crossing.ts';
import { jobWorkflowId, lockJob, startJobRun } from '../../operations/jobs/jobs.ts';
import { destinationsOf } from '../../outlets/publishing/config.ts';
import { lockPublication } from '../../outlets/publishing/publications.ts';
import { publishWorkflowId, startPublishing } from '../../outlets/publishing/start-due.ts';
import { importWorkflowId, lockImport, startImportRun } from '../../sources/feeds/imports.ts';
import { now } from '../../storage/catalog/catalog.ts';
import { RUN_IS_WAITING } from '../../storage/catalog/conditions.ts';
import type { ImportRow, JobRow, Publication, Version } from '../../storage/catalog/tables.ts';
import type { RunKind } from './sweep-lost.ts';

const ASSETS_A_TURN = 50;
const LONGEST_GAP_MS = 3_600_000;

export const RUN_COLUMNS = ['assetId', 'arrival', 'run', 'workflowId', 'runStartedAt'] as const;

export const ASSET_RUNS: RunKind<Pick<Version, (typeof RUN_COLUMNS)[number]>> = {
  batch: ASSETS_A_TURN,
  // A backlog in the outbox must not fill every batch.
  due: ({ catalog, config }) =>
    catalog.db
      .selectFrom('versions')
      .select(RUN_COLUMNS)
      .where('checkAt', '<=', now(-config.sweepEvery))
      .where((eb) =>
        eb.not(
          eb.exists(
            eb
              .selectFrom('outbox')
              .select('seq')
              .whereRef('workflowId', '=', 'versions.workflowId'),
          ),
        ),
      )
      .orderBy('checkAt')
      .limit(ASSETS_A_TURN)
      .execute(),

  // The longer a run has waited, the less often it is checked, so a large backlog costs little.
  async claim({ catalog, config }, row) {
    const ageMs = Date.now() - Date.parse(row.runStartedAt);
    const claimed = await catalog.db
      .updateTable('versions')
      .set({ checkAt: now(Math.min(ageMs / 10, LONGEST_GAP_MS)) })
      .where(ofVersion(row))
      .where('run', '=', row.run)
      .where('checkAt', '<=', now(-config.sweepEvery))
      .executeTakeFirst();
    return claimed.numUpdatedRows > 0;
  },

  // From here on, a run that waits for people is only counted.
  async onFound({ catalog }, row) {
    await catalog.db
      .updateTable('versions')
      .set({ checkAt: null })
      .where(ofVersion(row))
      .where('run', '=', row.run)
      .where(RUN_IS_WAITING)
      .execute();
  },

  workflowIdOf: ({ workflowId }) => workflowId,
  async lockIfOpen(tx, { assetId, arrival, run: number }, services) {
    const open = await inOpenRun(tx, services, { assetId, arrival, number }, ({ record }) =>
      Promise.resolve(record.version),
    );
    return typeof open === 'string' ? undefined : open;
  },
  // The version keeps its priority.
  startNextRun: (tx, { assetId, arrival }, services) =>
    changeAsset(tx, services, assetId, { type: 'restart', arrival }),
};

export const IMPORT_RUNS: RunKind<ImportRow> = {
  due: ({ catalog }) =>
    catalog.db
      .selectFrom('imports')
      .selectAll()
      .where('finishedAt', 'is', null)
      .where('state', '=', 'running')
      .execute(),
  workflowIdOf: importWorkflowId,
  lockIfOpen: async (tx, { id }) => ifIn('running', await lockImport(tx, id)),
  startNextRun: startImportRun,
};

export const JOB_RUNS: RunKind<JobRow> = {
  due: ({ catalog }) => runningJobs(catalog.db),
  workflowIdOf: jobWorkflowId,
  lockIfOpen: async (tx, { id }) => ifIn('running', await lockJob(tx, id)),
  startNextRun: startJobRun,
};

export const PUBLISHING_RUNS: RunKind<Publication> = {
  due: ({ catalog, config }) =>
    catalog.db
      .selectFrom('publications')
      .selectAll()
      .where('target', 'in', ['', ...destinationsOf(config).keys()])
      .where('state', '=', 'started')
      .where('updatedAt', '<', now(-config.sweepEvery))
      .execute(),
  workflowIdOf: publishWorkflowId,
  lockIfOpen: async (tx, row) => ifIn('started', await lockPublication(tx, row)),
  startNextRun: startPublishing,
};

function ifIn<Row extends { state: string }>(
  state: Row['state'],
  row: Row | undefined,
): Row | undefined {
  return row?.state === state ? row : undefined;
}
