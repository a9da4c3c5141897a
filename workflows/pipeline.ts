import {
  CancellationScope,
  proxyActivities,
  setCurrentDetails,
  setHandler,
  upsertSearchAttributes,
  type ActivityOptions,
} from '@temporalio/workflow';
import type { Activities } from '../activities/index.ts';
import {
  progress,
  searchAttributes,
  type IngestInput,
  type Run,
  type RunStatus,
  type StepName,
} from './contract.ts';

/**
 * Temporal retries without limit, and soon. The activity keeps the real budgets in the catalog, sets
 * the delay after a failure, and ends the retries, so this delay applies only after a worker died.
 */
const RETRY = { initialInterval: '1s', backoffCoefficient: 1 } as const;

/** Only a missed heartbeat reveals a dead worker, so this is most of the time it takes to resume. */
const HEARTBEAT_TIMEOUT = '8s';

/** The activities, as they run on the workflow's own queue unless `options` say otherwise. */
export function activities(summary: string, options: ActivityOptions = {}): Activities {
  return proxyActivities<Activities>({
    summary,
    startToCloseTimeout: '5m',
    heartbeatTimeout: HEARTBEAT_TIMEOUT,
    retry: RETRY,
    ...options,
  });
}

/** Runs the steps of one run, and keeps its status where the Web UI and queries can see it. */
export class Pipeline {
  readonly run: Run;
  status: RunStatus = 'processing';
  readonly #steps: IngestInput['steps'];
  readonly #finished: StepName[] = [];
  #step: StepName | null = null;

  constructor({ run, steps }: IngestInput) {
    this.run = run;
    this.#steps = steps;
    setHandler(progress, () => ({
      status: this.status,
      step: this.#step,
      finished: this.#finished,
    }));
  }

  get isOver(): boolean {
    return this.status !== 'processing' && this.status !== 'awaiting_approval';
  }

  async step(name: StepName, label: string): Promise<void> {
    const options = this.#steps[name];
    if (!options || this.isOver) return;
    this.#step = name;
    setCurrentDetails(label);
    const { taskQueue, timeoutMs: startToCloseTimeout, priorityKey } = options;
    const activity = activities(label, {
      taskQueue,
      startToCloseTimeout,
      priority: { priorityKey },
    })[name];
    this.advance(await activity(this.run));
    if (this.status === 'processing') this.#finished.push(name);
  }

  /** Status only moves forward, in whatever order the answers of activities come in. */
  advance(status: RunStatus): void {
    if (this.isOver || status === 'processing' || status === this.status) return;
    this.status = status;
    upsertSearchAttributes([{ key: searchAttributes.status, value: status }]);
    if (status === 'approved' || status === 'rejected') this.#finished.push('approve');
    if (this.isOver) {
      if (status !== 'failed') this.#step = null;
      setCurrentDetails(`Ended: ${status}`);
    }
  }

  /** Ends quietly if Millrace itself stopped the run, and as cancelled if a person did. */
  async cancelled(cancellation: unknown): Promise<RunStatus> {
    const { recordCancellation } = activities('Record the cancellation');
    this.advance(await CancellationScope.nonCancellable(() => recordCancellation(this.run)));
    if (this.status === 'cancelled') throw cancellation;
    return this.status;
  }
}
