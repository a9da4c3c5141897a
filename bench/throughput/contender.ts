import type { ChildProcess } from 'node:child_process';
import { createHash } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { sum, timed } from '../figures.ts';
import { cpuAnAsset, cpuByProcess, type CpuMs } from '../processes.ts';
import type { Photos } from './photos.ts';

/** What every contender is given. */
export interface Course {
  photos: Photos;
  assets: number;
  /** A hub id or a folder. */
  model: string | undefined;
}

export interface Output {
  preview: Buffer;
  tags: number;
}

export interface Contender {
  workers: ChildProcess[];
  /** Its other processes by kind, such as its server or its Redis. */
  others: Record<string, ChildProcess>;
  /** Takes one photo in, and gives its id. */
  arrive(photo: Buffer, name: string): Promise<string>;
  /** Resolves once all of these await approval. */
  finish(ids: string[]): Promise<void>;
  outputOf(id: string): Promise<Output>;
}

export interface Result {
  assetsPerSecond: number;
  /** The workers with their children. */
  workerCpuMs: number;
  /** Every process. `sender` is the benchmark, which hands the photos in. */
  cpuMs: CpuMs;
  tags: number;
}

/** Enough to start every process, load the model and let the compiler settle. */
export const WARM_UP = 8 * availableParallelism();

/** Times the course's photos, sent one after another without waiting for their results. */
export async function race(contender: Contender, { photos, assets }: Course): Promise<Result> {
  async function carry(first: number, count: number): Promise<string[]> {
    const ids: string[] = [];
    for (let number = first; number < first + count; number++) {
      ids.push(await contender.arrive(photos(number), `${number}.jpg`));
    }
    await contender.finish(ids);
    return ids;
  }
  const pidOf = ([kind, { pid }]: [string, ChildProcess]): [string, number | undefined] => [
    kind,
    pid,
  ];
  const workers = contender.workers.map((worker) => pidOf(['worker', worker]));
  async function cpuSoFar(): Promise<{ ofWorkers: CpuMs; ofOthers: CpuMs }> {
    const { user, system } = process.cpuUsage();
    const others = await cpuByProcess(Object.entries(contender.others).map(pidOf));
    const ofOthers = { ...others, sender: (user + system) / 1000 };
    return { ofWorkers: await cpuByProcess(workers), ofOthers };
  }

  await carry(assets, WARM_UP);
  const before = await cpuSoFar();
  const [ms, ids] = await timed(() => carry(0, assets));
  const after = await cpuSoFar();
  const ofWorkers = cpuAnAsset(before.ofWorkers, after.ofWorkers, assets);
  const cpuMs = { ...ofWorkers, ...cpuAnAsset(before.ofOthers, after.ofOthers, assets) };

  const outputs: Output[] = [];
  for (const id of ids) outputs.push(await contender.outputOf(id));
  const previews = outputs.map(({ preview }) => createHash('sha256').update(preview).digest('hex'));
  if (new Set(previews).size < assets)
    throw new Error('Some previews are alike, so a cache helped.');
  return {
    assetsPerSecond: (1000 * assets) / ms,
    workerCpuMs: sum(Object.values(ofWorkers)),
    cpuMs: { ...cpuMs, total: sum(Object.values(cpuMs)) },
    tags: sum(outputs.map(({ tags }) => tags)),
  };
}

export function taggingFor(model: string | undefined): object {
  return model ? { model } : { type: 'none' };
}
