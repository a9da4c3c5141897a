import type { ChildProcess } from 'node:child_process';
import { createHash } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { timed } from '../figures.ts';
import { cpuOf } from '../processes.ts';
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
  /** Takes one photo in, and gives its id. */
  arrive(photo: Buffer, name: string): Promise<string>;
  /** Resolves once all of these await approval. */
  finish(ids: string[]): Promise<void>;
  outputOf(id: string): Promise<Output>;
}

export interface Result {
  assetsPerSecond: number;
  workerCpuMs: number;
  tags: number;
}

/** Enough to start every process, load the model and let the compiler settle. */
const WARM_UP = 8 * availableParallelism();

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
  const cpuSoFar = async (): Promise<number> =>
    sum(await Promise.all(contender.workers.map(({ pid }) => cpuOf(pid))));

  await carry(assets, WARM_UP);
  const cpuBefore = await cpuSoFar();
  const [ms, ids] = await timed(() => carry(0, assets));
  const cpuMs = (await cpuSoFar()) - cpuBefore;

  const outputs: Output[] = [];
  for (const id of ids) outputs.push(await contender.outputOf(id));
  const previews = outputs.map(({ preview }) => createHash('sha256').update(preview).digest('hex'));
  if (new Set(previews).size < assets)
    throw new Error('Some previews are alike, so a cache helped.');
  return {
    assetsPerSecond: (1000 * assets) / ms,
    workerCpuMs: cpuMs / assets,
    tags: sum(outputs.map(({ tags }) => tags)),
  };
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export function taggingFor(model: string | undefined): object {
  return model ? { model } : { type: 'none' };
}
