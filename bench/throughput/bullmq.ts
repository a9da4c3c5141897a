import { fork, spawn, type ChildProcess } from 'node:child_process';
import { on, once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import path from 'node:path';
import { Queue } from 'bullmq';
import { findFreePort } from '../../src/platform/ports.ts';
import { end } from '../processes.ts';
import { until } from '../stack.ts';
import type { Tuning } from './bullmq-worker.ts';
import { race, type Contender, type Course, type Result } from './contender.ts';

const cores = availableParallelism();

export type SetUp = Tuning & { processes: number };

/** The best of these is BullMQ's figure. */
const SET_UPS: SetUp[] = [
  { processes: 1, concurrency: cores, threads: cores },
  { processes: 1, concurrency: 4 * cores, threads: cores },
  { processes: cores, concurrency: 1, threads: 1 },
  { processes: cores, concurrency: 3, threads: 1 },
];

export interface BullMq extends Contender {
  /** Its worker names each step as it begins. */
  addWorker(tuning: Tuning): ChildProcess;
}

/** With `stock`, the folder of the model as it is published. */
type BullMqCourse = Course & { stock?: string };

/** Tries each set-up on a few photos. */
export async function bestSetUp(course: BullMqCourse): Promise<SetUp> {
  const trial = { ...course, assets: Math.ceil(course.assets / 4) };
  const rates: number[] = [];
  for (const setUp of SET_UPS) rates.push((await raceBullMq(trial, setUp)).assetsPerSecond);
  return SET_UPS[rates.indexOf(Math.max(...rates))]!;
}

export function raceBullMq(course: BullMqCourse, setUp: SetUp): Promise<Result> {
  return withBullMq(course, async (bullMq) => {
    while (bullMq.workers.length < setUp.processes) await once(bullMq.addWorker(setUp), 'message');
    return race(bullMq, course);
  });
}

/** On a Redis of its own, with its append-only file. */
export async function withBullMq<Outcome>(
  { model, stock }: BullMqCourse,
  use: (bullMq: BullMq) => Promise<Outcome>,
): Promise<Outcome> {
  const folder = await mkdtemp(path.join(tmpdir(), 'millrace-bench-'));
  const port = await findFreePort();
  const settings = ['--bind', '127.0.0.1', '--port', String(port), '--appendonly', 'yes'];
  const redis = spawn('redis-server', settings, { cwd: folder });
  for await (const [line] of on(redis.stdout, 'data'))
    if (/Ready to accept/.test(String(line))) break;
  const queue = new Queue<{ file: string }, { tags: unknown[] }>('assets', {
    connection: { host: '127.0.0.1', port },
  });
  const workers: ChildProcess[] = [];
  try {
    return await use({
      workers,
      others: { redis },
      addWorker(tuning) {
        const options = JSON.stringify({ ...tuning, port, model, stock });
        // In a process group of its own, so that its ExifTool can be ended with it.
        const worker = fork(new URL('bullmq-worker.js', import.meta.url), [options], {
          detached: true,
        });
        workers.push(worker.once('exit', () => endGroupOf(worker)));
        return worker;
      },
      async arrive(photo, name) {
        const file = path.join(folder, name);
        await writeFile(file, photo);
        return (await queue.add('ingest', { file })).id ?? '';
      },
      async finish() {
        await until(async () => (await queue.getJobCountByTypes('waiting', 'active')) === 0);
      },
      async outputOf(id) {
        const job = await queue.getJob(id);
        if (!job?.returnvalue) throw new Error(`A job failed: ${job?.failedReason}`);
        const preview = await readFile(`${job.data.file}.preview.jpg`);
        return { preview, tags: job.returnvalue.tags.length };
      },
    });
  } finally {
    for (const worker of workers) await end(worker, 'SIGKILL');
    await queue.close();
    await end(redis, 'SIGKILL');
    await rm(folder, { recursive: true });
  }
}

function endGroupOf({ pid }: ChildProcess): void {
  try {
    if (pid) process.kill(-pid, 'SIGKILL');
  } catch {
    // It had started nothing.
  }
}
