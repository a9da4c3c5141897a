import { availableParallelism } from 'node:os';
import path from 'node:path';
import which from 'which';
import { messageOf } from '../../src/platform/errors.ts';
import { localConfigSchema } from '../../src/processing/tagging/local/config.ts';
import { loadTaxonomy } from '../../src/processing/taxonomy/load-taxonomy.ts';
import { rounded } from '../figures.ts';
import { aboutProcess, childrenOf } from '../processes.ts';
import { Stack } from '../stack.ts';
import { openModel } from '../tagging-model.ts';
import { measureUnderBacklog } from './backlog.ts';
import { WARM_UP, type Course } from './contender.ts';
import { killBullMq, killMillrace } from './kill.ts';
import { measureMemory } from './memory.ts';
import { measureOverhead } from './overhead.ts';
import { readPhotos, type PhotoKind, type Photos } from './photos.ts';
import { raceAll } from './race-all.ts';

export interface ThroughputOptions {
  photos: string;
  model?: string;
  assets?: number;
  runs: number;
  against?: string;
  fullSize?: boolean;
  only?: string[];
  json?: boolean;
}

/** An emulated Temporal gets through this many times fewer assets. */
const EMULATED_SHARE = 5;

export async function benchThroughput(options: ThroughputOptions): Promise<void> {
  if (!(await which('redis-server', { nothrow: true }))) {
    throw new Error('BullMQ needs redis-server on PATH. On Debian: apt-get install redis-server');
  }
  const { runs, against } = options;
  const model = await chooseModel(options.model);
  const engine = await findEngine();
  const share = engine === 'native' || options.fullSize ? 1 : EMULATED_SHARE;
  const scaled = (count: number): number => count / share;
  const assets = options.assets ?? scaled(300);
  const photosOf = (kind: PhotoKind): Promise<Photos> =>
    readPhotos(options.photos, kind, assets + WARM_UP);
  const course: Course = { photos: await photosOf('camera'), model, assets };

  async function raceOn(photos: Photos): Promise<object> {
    const figures = await raceAll({ ...course, photos }, runs);
    if (!model || options.model) return figures;
    return { ...figures, withoutModel: await raceAll({ photos, assets, model: undefined }, runs) };
  }

  const parts: Record<string, () => Promise<object>> = {
    race: () => raceOn(course.photos),
    packshots: async () => ({ packshots: await raceOn(await photosOf('packshots')) }),
    overhead: async () => ({ overhead: await measureOverhead(course.assets, runs, against) }),
    backlog: () => measureUnderBacklog(course, scaled(2000)),
    kill: async () => ({
      afterKill: { millrace: await killMillrace(course), bullmq: await killBullMq(course) },
    }),
    memory: async () => ({ workerMemoryMb: await measureMemory([200, 2000].map(scaled)) }),
  };

  const figures = {};
  function report(more: object): void {
    for (const [name, value] of Object.entries(more))
      console.log(`${name}: ${rounded(value as object)}`);
    Object.assign(figures, more);
  }
  const cores = availableParallelism();
  report({
    engine,
    cores,
    model: model ? path.basename(model) : null,
    assets: course.assets,
    runs,
  });
  if (engine === 'emulated') console.log("Temporal is emulated, so Millrace's rate says nothing.");
  try {
    for (const [name, measure] of Object.entries(parts)) {
      if (options.only?.includes(name) !== false) report(await measure());
    }
  } finally {
    if (options.json) console.log(rounded(figures));
  }
}

/** Where the default model cannot be had, all run with none, as Millrace itself would. */
async function chooseModel(named: string | undefined): Promise<string | undefined> {
  if (named === 'none') return undefined;
  const { model } = localConfigSchema('.').parse({ type: 'local', model: named });
  const tagger = openModel(model, await loadTaxonomy(undefined));
  try {
    await tagger.ready();
    return model;
  } catch (error) {
    if (named) throw error;
    console.log(`NO MODEL RUNS; name one with --model. ${messageOf(error)}`);
    return undefined;
  } finally {
    await tagger.close();
  }
}

async function findEngine(): Promise<'native' | 'emulated'> {
  const stack = await Stack.start({});
  try {
    const [temporal] = await childrenOf(stack.server.pid);
    const [program = ''] = (await aboutProcess(temporal, 'cmdline')).split('\0');
    return program.includes('qemu') ? 'emulated' : 'native';
  } finally {
    await stack.stop();
  }
}
