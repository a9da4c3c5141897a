import type { Generated } from 'kysely';
import type { JobRequest } from '../../../operations/jobs/job-request.ts';
import type { ProcessReport } from '../../../operations/processes.ts';
import type { WrittenRules } from '../../../operations/rules/rule-sets.ts';
import type { JOB_STATES, Timestamp } from '../tables.ts';

/** An action on every asset that a filter finds. It works from the oldest to the newest. */
interface JobsTable {
  id: string;
  request: JobRequest;
  requestedBy: string;
  state: (typeof JOB_STATES)[number];
  error: string | null;
  /** Failed attempts since the job last made progress. Outages and lost workers do not count. */
  failures: number;
  run: number;
  /** The last asset processed, and the last asset that existed when the job was requested. */
  cursor: number;
  lastSeq: number;
  total: number;
  changed: number;
  /** Of those that it changed: how many are still in the pipeline, and how many have failed there. */
  unfinished: Generated<number>;
  failed: Generated<number>;
  passedOver: number;
  passedOverAssets: { id: string; path: string | null; reason: string }[];
  /** Its pace is measured from this time, when it had finished this many assets. */
  resumedAt: Timestamp;
  resumedFrom: number;
  createdAt: Timestamp;
  finishedAt: Timestamp | null;
}

/** A version of the rules. The highest is in force. */
interface RuleSetsTable {
  version: number;
  digest: string;
  rules: WrittenRules;
  appliedBy: string;
  appliedAt: Timestamp;
  /** If a process put them in force by starting with a changed file: its host and that file. */
  startedFrom: string | null;
  jobId: string | null;
  /** 1 once the existing assets have been brought in line with them. */
  isCaughtUp: 0 | 1;
}

export interface OperationTables {
  jobs: JobsTable;
  /** The assets whose results a job is waiting for. */
  unfinishedAssets: { jobId: string; position: number; assetId: string };
  ruleSets: RuleSetsTable;
  processes: { id: string; seenAt: Timestamp; report: ProcessReport };
  /** A source's verdicts since it was last resumed. */
  spotChecks: {
    source: string;
    checked: number;
    wrong: number;
    stoppedAt: Timestamp | null;
    resumedAt: Timestamp;
  };
  reviewTotals: { source: string; day: string; outcome: string; shard: number; count: number };
  /** How many assets stand failed at each step, for each cause. */
  failureTotals: { step: string; cause: string; assets: number };
  /** `period` is `all`, an hour, or ten recent seconds. */
  stepTotals: { period: string; step: string; shard: number } & Record<
    'finished' | 'failed' | 'retries' | 'waitMs' | 'workMs',
    number
  >;
}
