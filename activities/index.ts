import { acceptSignal, recordIgnoredSignal } from '../src/assets/signals/signals.ts';
import { resumeAfterReset, acceptCancellation } from '../src/assets/runs/runs.ts';
import type {
  DecideSignal,
  ImportRun,
  JobRun,
  PublishRun,
  Run,
  RunStatus,
  Skipped,
  Standing,
  StepName,
  Summary,
  Waiting,
  Added,
} from '../workflows/contract.ts';
import { approve } from './approve.ts';
import { advanceJob, recordJobCancellation } from './bulk-job.ts';
import { customStep } from './custom/custom-step.ts';
import { describe } from './describe.ts';
import { enrich } from './enrich.ts';
import { fetch } from './fetch.ts';
import { withHeartbeat } from './plumbing/heartbeat.ts';
import { doChores } from './housekeeping.ts';
import {
  advanceImport,
  cancelImport,
  planImport,
  startScheduledImport,
  watchFolders,
} from './import-feed.ts';
import { lookup } from './lookup.ts';
import { mapTaxonomy } from './map-taxonomy.ts';
import { move } from './move.ts';
import { publish } from './publish.ts';
import { runSqlStep } from './plumbing/run-sql-step.ts';
import { runStep, type StepWork } from './plumbing/run-step.ts';
import { tag } from './tag.ts';
import { transcode } from './transcode.ts';
import { leaveToOthersIfLacking, type WorkerServices } from './plumbing/worker-services.ts';

export interface Activities extends Record<
  StepName,
  (run: Run) => Promise<Standing | Skipped | Added>
> {
  customStep: (run: Run, name: string, earlierAttempts: number) => Promise<RunStatus | Waiting>;
  recordDecision: (run: Run, signal: DecideSignal) => Promise<Standing>;
  recordIgnoredSignal: (run: Run, reason: string) => Promise<void>;
  recordCancellation: (run: Run) => Promise<RunStatus>;
  resumeAfterReset: (run: Run) => ReturnType<typeof resumeAfterReset>;
  publish: (run: PublishRun) => Promise<'done' | 'more'>;
  planImport: (run: ImportRun) => Promise<Summary>;
  advanceImport: (run: ImportRun) => Promise<Summary>;
  cancelImport: (run: ImportRun) => Promise<Summary>;
  watchFolders: (feed: string) => Promise<boolean>;
  advanceJob: (run: JobRun) => Promise<Summary>;
  cancelJob: (run: JobRun) => Promise<Summary>;
  doChores: () => Promise<'more' | 'done'>;
  startScheduledImport: (feed: string, dueAtMs?: number) => Promise<string | null>;
}

export function createActivities(services: WorkerServices): Activities {
  const { catalog, config, log } = services;
  const builtIn =
    (name: StepName, work: StepWork<RunStatus | Skipped | Added>) =>
    (run: Run): Promise<RunStatus | Skipped | Added> =>
      runStep(services, { run, name, options: config.steps[name] }, work);
  const activities: Activities = {
    fetch: builtIn('fetch', fetch),
    move: builtIn('move', move),
    enrich: builtIn('enrich', enrich),
    lookup: builtIn('lookup', lookup),
    tag: builtIn('tag', tag),
    mapTaxonomy: (run) => runSqlStep(services, run, 'mapTaxonomy', mapTaxonomy),
    describe: builtIn('describe', describe),
    transcode: builtIn('transcode', transcode),
    customStep(run, name, earlierAttempts) {
      leaveToOthersIfLacking(services, `customSteps.${name}`);
      const options = config.customSteps.get(name);
      // The sweep gives this run a successor without the step.
      if (!options) throw new Error(`The rules no longer have the step ${name}.`);
      return runStep(services, { run, name, options, earlierAttempts }, customStep(name, options));
    },
    approve: (run) => runSqlStep(services, run, 'approve', approve),
    recordDecision: (run, signal) => withHeartbeat(log, () => acceptSignal(services, run, signal)),
    recordIgnoredSignal: (run, reason) =>
      withHeartbeat(log, () => recordIgnoredSignal(catalog, run, reason)),
    recordCancellation: (run) => withHeartbeat(log, () => acceptCancellation(services, run)),
    resumeAfterReset: (run) => withHeartbeat(log, () => resumeAfterReset(services, run)),
    publish: (run) => withHeartbeat(log, () => publish(services, run)),

    planImport: (run) => withHeartbeat(log, (show) => planImport(services, run, show)),
    advanceImport: (run) => withHeartbeat(log, (show) => advanceImport(services, run, show)),
    cancelImport: (run) => withHeartbeat(log, () => cancelImport(services, run)),
    startScheduledImport: (feed, dueAtMs) =>
      withHeartbeat(log, () => startScheduledImport(services, feed, dueAtMs)),
    watchFolders: (feed) => withHeartbeat(log, () => watchFolders(services, feed)),

    advanceJob: (run) => withHeartbeat(log, (show) => advanceJob(services, run, show)),
    cancelJob: (run) => withHeartbeat(log, () => recordJobCancellation(services, run)),
    doChores: () => withHeartbeat(log, () => doChores(services)),
  };
  // Every activity begins by the rules in force.
  const following = Object.entries(activities).map(
    ([name, activity]: [string, (...input: unknown[]) => unknown]) => [
      name,
      (...input: unknown[]) => withHeartbeat(log, services.follow).then(() => activity(...input)),
    ],
  );
  return Object.fromEntries(following) as Activities;
}
