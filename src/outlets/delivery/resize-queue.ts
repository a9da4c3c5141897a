import { UnreachableError } from '../../platform/errors.ts';

const LONGEST_QUEUE = 256;

/** Work that costs more milliseconds than this has slots of its own, so it never holds up the rest. */
const LARGE = 500;

/** Work lets cheaper work pass for this many times its own cost, and then has its turn. */
const PATIENCE = 100;

export interface Work<Result> {
  /** Work with the same key is done once. */
  key: string;
  /** An estimate, in milliseconds. */
  cost: number;
  run: (signal: AbortSignal) => Promise<Result>;
}

export interface Waiter {
  client: string;
  /** Aborted when the client has left. */
  signal: AbortSignal;
}

interface Job<Result> extends Work<Result> {
  /** Work for which nobody has asked yet has none. */
  client?: string;
  dueAt: number;
  waiters: Set<{ resolve: (result: Result) => void; reject: (error: unknown) => void }>;
  running?: AbortController;
}

/**
 * Decides which picture is made next. The client with the least work in the queue goes first, and within
 * that, cheap work does. When the queue is full, what would go last is refused, not what came last.
 */
export class ResizeQueue<Result> {
  readonly #jobs = new Map<string, Job<Result>>();
  readonly #slots: { small: number; large: number };

  constructor(cores: number) {
    this.#slots = { small: cores, large: Math.ceil(cores / 2) };
  }

  /** The most work that runs at once. */
  get size(): number {
    return this.#slots.small + this.#slots.large;
  }

  run(work: Work<Result>, { client, signal }: Waiter): Promise<Result> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const job = this.#jobFor(work);
      const waiter = { resolve, reject };
      job.client ??= client;
      job.waiters.add(waiter);
      signal.addEventListener('abort', () => {
        job.waiters.delete(waiter);
        reject(signal.reason as Error);
        // Stopping a process costs more than finishing small work, which then serves the cache.
        if (job.waiters.size > 0 || (job.running && job.cost <= LARGE)) return;
        job.running?.abort();
        this.#remove(job);
      });
      this.#advance();
    });
  }

  /** Does the work when there is no other, and forgets it if the queue fills up first. */
  runWhenIdle(work: Work<Result>): void {
    this.#jobFor(work);
    this.#advance();
  }

  has(key: string): boolean {
    return this.#jobs.has(key);
  }

  #jobFor(work: Work<Result>): Job<Result> {
    const dueAt = performance.now() + PATIENCE * work.cost;
    const job = this.#jobs.get(work.key) ?? { ...work, dueAt, waiters: new Set() };
    this.#jobs.set(job.key, job);
    return job;
  }

  #remove(job: Job<Result>): void {
    if (this.#jobs.get(job.key) !== job) return;
    this.#jobs.delete(job.key);
    // The requests of one client end together, and none of them should be started in between.
    setImmediate(() => this.#advance());
  }

  #advance(): void {
    const jobs = [...this.#jobs.values()];
    const laneOf = ({ cost, client }: Job<Result>): 'small' | 'large' =>
      cost > LARGE || client === undefined ? 'large' : 'small';
    const free = { ...this.#slots };
    const loads = new Map<string | undefined, number>([[undefined, Number.MAX_SAFE_INTEGER]]);
    for (const job of jobs) {
      if (job.running) free[laneOf(job)]--;
      if (job.client !== undefined) loads.set(job.client, (loads.get(job.client) ?? 0) + 1);
    }
    const loadOf = ({ client }: Job<Result>): number => loads.get(client) ?? 0;
    const waiting = jobs
      .filter(({ running }) => !running)
      .sort((one, other) => loadOf(one) - loadOf(other) || one.dueAt - other.dueAt);

    for (const job of waiting.splice(LONGEST_QUEUE)) {
      this.#jobs.delete(job.key);
      const refusal = new UnreachableError('Too many pictures are being made. Try again.');
      for (const { reject } of job.waiters) reject(refusal);
    }
    const isIdle = loads.size === 1;
    for (const job of waiting)
      if ((isIdle || job.client !== undefined) && free[laneOf(job)]-- > 0) void this.#start(job);
  }

  async #start(job: Job<Result>): Promise<void> {
    job.running = new AbortController();
    try {
      const result = await job.run(job.running.signal);
      for (const { resolve } of job.waiters) resolve(result);
    } catch (error) {
      for (const { reject } of job.waiters) reject(error);
    }
    this.#remove(job);
  }
}
