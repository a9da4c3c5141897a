import { medianRun } from '../figures.ts';
import { raceBare } from './bare.ts';
import { bestSetUp, raceBullMq, type SetUp } from './bullmq.ts';
import type { Course, Result } from './contender.ts';
import { raceMillrace, type Histories } from './millrace.ts';
import { stockModelOf } from './stock-model.ts';

/**
 * The contenders take turns, so that a busy spell on the machine slows them alike. Each one's
 * figures are those of its median run.
 */
export async function raceAll(course: Course, count: number): Promise<object> {
  const stock = course.model && (await stockModelOf(course.model));
  const queues = { bullmq: course, ...(stock && { bullmqStock: { ...course, stock } }) };
  const best: Record<string, SetUp> = {};
  const runs: Record<string, Result[]> = {};
  let histories: Histories | undefined;
  for (let run = 0; run < count; run++) {
    (runs.bare ??= []).push(await raceBare(course));
    for (const [name, own] of Object.entries(queues))
      (runs[name] ??= []).push(await raceBullMq(own, (best[name] ??= await bestSetUp(own))));
    const millrace = await raceMillrace(course);
    (runs.millrace ??= []).push(millrace);
    ({ histories } = millrace);
  }

  const each = (figureOf: (results: Result[]) => unknown): object =>
    Object.fromEntries(Object.entries(runs).map(([name, results]) => [name, figureOf(results)]));
  const median = (figure: keyof Result): object =>
    each((results) => medianRun(results, (it) => it.assetsPerSecond)[figure]);
  return {
    assetsPerSecond: median('assetsPerSecond'),
    assetsPerSecondByRun: each((results) => results.map((it) => it.assetsPerSecond)),
    workerCpuMs: median('workerCpuMs'),
    cpuMs: median('cpuMs'),
    tags: median('tags'),
    bestBullMq: best.bullmq,
    bestBullMqStock: best.bullmqStock,
    historyEvents: histories?.ingestAsset,
    publishEvents: histories?.publishAsset,
  };
}
