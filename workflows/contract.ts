import { defineSearchAttributeKey } from '@temporalio/common';
import { defineQuery, defineSignal } from '@temporalio/workflow';

// The workflows' inputs and results. Open workflows outlive releases, so add fields but never
// rename them.

export const STEP_NAMES = [
  'fetch',
  'move',
  'enrich',
  'lookup',
  'tag',
  'mapTaxonomy',
  'describe',
  'transcode',
  'approve',
] as const;
export type StepName = (typeof STEP_NAMES)[number];

/** One run of one version. `arrival` identifies the version, even before it has a number. */
export interface Run {
  assetId: string;
  arrival: number;
  number: number;
}

/** A run's status. Every activity reads it from the catalog and returns it. */
export type RunStatus =
  | 'processing'
  | 'awaiting_approval'
  | 'approved'
  | 'rejected'
  | 'failed'
  | 'cancelled'
  | 'deleted'
  | 'retired'
  /** A later run or version took over. */
  | 'superseded'
  /** The URL held the bytes that the asset already has. */
  | 'unchanged';

export interface ReviewStage {
  name: string;
  group: string | null;
  approvers: number;
}

/** What `approve` and a decision answer with. The longer form is used only if there is more to say. */
export type Standing =
  | RunStatus
  | {
      status: RunStatus;
      /** It differs for an asset that is held or has expired. */
      assetStatus: string;
      /** Given if the review has groups, with the index of the stage that it waits at. */
      stages?: ReviewStage[];
      index?: number;
    };

/** A step's answer when it has found that a later step has nothing to do, and has skipped it. */
export interface Skipped {
  skipped: StepName;
}

/** A step's answer when it has found that the version needs a step which most do not. */
export interface Added {
  added: StepName;
}

export interface IngestInput {
  run: Run;
  /**
   * The remaining steps and their task queues, passed in because a workflow cannot read
   * configuration.
   */
  steps: Partial<Record<StepName, StepInput>>;
  /** Steps that run only if an earlier step adds them. */
  optionalSteps?: Partial<Record<StepName, StepInput>>;
  /** In the order that they run, each with the built-in step that it follows. */
  customSteps?: CustomStepInput[];
  /** The heartbeat timeout of its steps. */
  heartbeatMs?: number;
}

export interface CustomStepInput extends StepInput {
  name: string;
  after: StepName;
}

/** A custom step's answer when its service will call back. */
export interface Waiting {
  /** The time until the step's deadline. */
  waitMs: number;
  /** The attempts so far. The next activity goes on counting from here. */
  attempts: number;
}

export interface StepInput {
  taskQueue: string;
  timeoutMs: number;
  priorityKey?: number;
  /** For display only. The activity enforces the retry budget. */
  attempts?: number;
}

export interface DecideSignal {
  decision: 'approve' | 'reject';
  approver: string;
  comment?: string;
  /** Proves who sent it. Without one, a signal settles only a review that any one person could. */
  proof?: string;
  /** Set by the API, for a decision that it has already recorded. */
  decisionId?: string;
}

export interface Progress {
  status: RunStatus;
  step: string | null;
  /** The stage of approval that it waits at. */
  stage: string | null;
  finished: string[];
}

export const LONGEST_APPROVER = 200;
export const LONGEST_COMMENT = 4000;

/** Takes a `DecideSignal`. Typed `unknown`, since people write it by hand in the Web UI. */
export const decide = defineSignal<[unknown]>('decide');
/** Says that a step's service has called back. Its reply is in the catalog. */
export const calledBack = defineSignal('calledBack');
export const progress = defineQuery<Progress>('progress');

export const searchAttributes = {
  id: defineSearchAttributeKey('AssetId', 'KEYWORD'),
  name: defineSearchAttributeKey('AssetName', 'KEYWORD'),
  batch: defineSearchAttributeKey('AssetBatch', 'KEYWORD'),
  status: defineSearchAttributeKey('AssetStatus', 'KEYWORD'),
  stage: defineSearchAttributeKey('AssetStage', 'KEYWORD'),
};

export interface ImportRun {
  importId: string;
  number: number;
}

export interface ImportInput {
  run: ImportRun;
  taskQueue: string;
}

/** The state of an import or a job. Each of its activities returns this. */
export interface Summary {
  state: string;
  counts: Record<string, number>;
  error: string | null;
  /**
   * True if this run has nothing left to do: it has ended, is waiting for a person, or was replaced
   * by a later run.
   */
  hasStopped: boolean;
}

export interface JobRun {
  jobId: string;
  number: number;
}

export interface JobInput {
  run: JobRun;
  taskQueue: string;
}

/** One run of publishing one asset to one target. */
export interface PublishRun {
  target: string;
  assetId: string;
  number: number;
}

export interface PublishInput {
  run: PublishRun;
  taskQueue: string;
  timeoutMs: number;
  heartbeatMs?: number;
}
