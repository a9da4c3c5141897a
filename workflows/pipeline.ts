import {
  ApplicationFailure,
  workflowInfo,
  CancellationScope,
  condition,
  setCurrentDetails,
  setHandler,
  upsertSearchAttributes,
} from '@temporalio/workflow';
import type { Activities } from '../activities/index.ts';
import { activities } from './activities.ts';
import {
  calledBack,
  progress,
  searchAttributes,
  type CustomStepInput,
  type StepInput,
  type IngestInput,
  type ReviewStage,
  type Run,
  type Skipped,
  type Standing,
  type RunStatus,
  type StepName,
  type Added,
} from './contract.ts';

const NOTES_SHOWN = 5;

/** Runs the steps of one run, and keeps its status where the Web UI and queries can see it. */
export class Pipeline {
  readonly run: Run;
  status: RunStatus = 'processing';
  /** The stages of approval, once the `approve` step has found them. Most rules have only this one. */
  stages: Pick<ReviewStage, 'name' | 'group'>[] = [{ name: 'approval', group: null }];
  stageIndex = 0;
  #stageAttribute: string | null = null;
  readonly #steps: IngestInput['steps'];
  readonly #optionalSteps: IngestInput['steps'];
  readonly #customSteps: CustomStepInput[];
  readonly #heartbeatMs: number | undefined;
  readonly #finished: string[] = [];
  readonly #skipped = new Set<StepName>();
  readonly #notes: string[] = [];
  #step: string | null = null;
  #wasCalledBack = false;
  #details = '';

  constructor({ run, steps, optionalSteps = {}, customSteps = [], heartbeatMs }: IngestInput) {
    this.run = run;
    this.#steps = steps;
    this.#optionalSteps = optionalSteps;
    this.#heartbeatMs = heartbeatMs;
    this.#customSteps = customSteps;
    setHandler(calledBack, () => void (this.#wasCalledBack = true));
    setHandler(progress, () => ({
      status: this.status,
      step: this.#step,
      stage:
        this.status === 'awaiting_approval' ? (this.stages[this.stageIndex]?.name ?? null) : null,
      finished: this.#finished,
    }));
  }

  get isOver(): boolean {
    return this.status !== 'processing' && this.status !== 'awaiting_approval';
  }

  /** Sets what the Web UI shows as the workflow's current details. */
  show(details: string): void {
    this.#details = details;
    setCurrentDetails([details, ...this.#notes.slice(-NOTES_SHOWN)].join('\n\n'));
  }

  /** Adds a line that stays below the details. */
  note(text: string): void {
    this.#notes.push(text);
    this.show(this.#details);
  }

  async step(name: StepName, label: string): Promise<void> {
    const options = this.#steps[name];
    if (this.#skipped.has(name)) this.#finished.push(name);
    else if (options && !this.isOver)
      this.#finish(name, await this.#begin(name, label, options)[name](this.run));
    for (const custom of this.#customSteps) {
      if (custom.after === name && !this.isOver) await this.#customStep(custom);
    }
  }

  /** While the step's service is at work, the workflow waits for its callback and occupies no worker. */
  async #customStep({ name, ...options }: CustomStepInput): Promise<void> {
    for (let attempts = 0; ;) {
      this.#wasCalledBack = false;
      const answer = await this.#begin(name, name, options).customStep(this.run, name, attempts);
      if (typeof answer === 'string') return this.#finish(name, answer);
      attempts = answer.attempts;
      this.show(`Waiting for \`${name}\` to call back`);
      await condition(() => this.#wasCalledBack || this.isOver, answer.waitMs);
    }
  }

  #begin(name: string, label: string, options: StepInput): Activities {
    this.#step = name;
    this.show(label);
    const { taskQueue, timeoutMs: startToCloseTimeout, priorityKey, attempts } = options;
    return activities(attempts ? `${label} (up to ${attempts} attempts)` : label, {
      taskQueue,
      startToCloseTimeout,
      heartbeatTimeout: this.#heartbeatMs,
      priority: { priorityKey },
    });
  }

  #finish(name: string, answer: Standing | Skipped | Added): void {
    if (typeof answer === 'object' && 'skipped' in answer) this.#skipped.add(answer.skipped);
    else if (typeof answer === 'object' && 'added' in answer)
      this.#steps[answer.added] ??= this.#optionalSteps[answer.added];
    else this.advance(answer);
    if (this.status === 'processing') this.#finished.push(name);
  }

  /** Updates the status. It never moves backwards, even if activity results arrive out of order. */
  advance(standing: Standing): void {
    const {
      status,
      assetStatus,
      stages,
      index = 0,
    }: Exclude<Standing, RunStatus> = typeof standing === 'string'
      ? { status: standing, assetStatus: standing }
      : standing;
    if (
      this.isOver ||
      status === 'processing' ||
      (status === this.status && index <= this.stageIndex)
    )
      return;
    this.status = status;
    if (stages) [this.stages, this.stageIndex] = [stages, index];
    const stage = stages?.[index]?.name ?? null;
    upsertSearchAttributes([
      { key: searchAttributes.status, value: assetStatus },
      ...(stage === this.#stageAttribute ? [] : [{ key: searchAttributes.stage, value: stage }]),
    ]);
    this.#stageAttribute = stage;
    if (status === 'approved' || status === 'rejected') this.#finished.push('approve');
    if (this.isOver) {
      if (status !== 'failed') this.#step = null;
      this.show(`Ended: ${status}`);
    }
  }

  /**
   * Completes the workflow normally if Millrace stopped the run, or as cancelled if a person did.
   */
  async cancelled(cancellation: unknown): Promise<RunStatus> {
    const { recordCancellation } = activities('Record the cancellation');
    this.advance(await CancellationScope.nonCancellable(() => recordCancellation(this.run)));
    if (this.status === 'cancelled') throw cancellation;
    return this.status;
  }

  /** Handles a step's permanent failure. The failure's details carry the asset's new status. */
  async failed(error: unknown): Promise<RunStatus> {
    const { cause } = error as Error;
    const [assetStatus] = (cause instanceof ApplicationFailure && cause.details) || [];
    this.advance({
      status: 'failed',
      assetStatus: (assetStatus as string | undefined) ?? 'failed',
    });
    if (await this.#resumeIfReset()) return 'superseded';
    throw error;
  }

  async result(): Promise<RunStatus> {
    if (await this.#resumeIfReset()) return 'superseded';
    // The failure is recorded in the catalog, but the worker died before reporting it to Temporal.
    if (this.status === 'failed')
      throw ApplicationFailure.nonRetryable('A step has failed. The asset says why.', 'WorkerLost');
    return this.status;
  }

  /**
   * A Temporal reset replays a run that the catalog has already closed, so resuming the asset takes
   * a new run.
   */
  async #resumeIfReset(): Promise<boolean> {
    const { runId, firstExecutionRunId } = workflowInfo();
    if (runId === firstExecutionRunId) return false;
    const { isResumed, explanation } = await activities('Resume after a reset').resumeAfterReset(
      this.run,
    );
    this.show(explanation);
    if (isResumed) upsertSearchAttributes([{ key: searchAttributes.status, value: 'superseded' }]);
    return isResumed;
  }
}
