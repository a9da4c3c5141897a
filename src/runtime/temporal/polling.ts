import { isDeepStrictEqual } from 'node:util';
import { Worker, type WorkerOptions } from '@temporalio/worker';
import type { Poller } from './pollers.ts';

interface Running {
  poller: Poller;
  stop: () => void;
  ended: Promise<void>;
}

/** A process's Temporal workers, one for each task queue. They come and go with a pause and with the rules. */
export class Polling {
  /** Rejects if one of them fails, after which the process cannot do its work. */
  readonly failure: Promise<never>;
  readonly #shared: Omit<WorkerOptions, 'taskQueue'>;
  readonly #running = new Map<string, Running>();
  #fail: (error: unknown) => void = () => {};
  #isStopped = false;

  constructor(shared: Omit<WorkerOptions, 'taskQueue'>) {
    this.#shared = shared;
    this.failure = new Promise((_, reject) => (this.#fail = reject));
  }

  /** Starts and drains workers to match. One whose options have changed is replaced by a later call, once it has drained. */
  keepTo(wanted: Poller[]): void {
    if (this.#isStopped) return;
    for (const { poller, stop } of this.#running.values())
      if (!wanted.some((each) => isDeepStrictEqual(each, poller))) stop();
    for (const poller of wanted) if (!this.#running.has(poller.taskQueue)) this.#start(poller);
  }

  async stop(): Promise<void> {
    this.keepTo([]);
    this.#isStopped = true;
    await Promise.all([...this.#running.values()].map(({ ended }) => ended));
  }

  #start(poller: Poller): void {
    let stop = (): void => {};
    const stopped = new Promise<void>((resolve) => (stop = resolve));
    const ended = Worker.create({ ...this.#shared, ...poller })
      .then((worker) => worker.runUntil(stopped))
      .catch(this.#fail)
      .finally(() => this.#running.delete(poller.taskQueue));
    this.#running.set(poller.taskQueue, { poller, stop, ended });
  }
}
