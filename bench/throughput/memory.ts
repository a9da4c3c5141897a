import { setTimeout as sleep } from 'node:timers/promises';
import { percentile } from '../figures.ts';
import { memoryOf, ownMemoryOf } from '../processes.ts';
import { Stack, until } from '../stack.ts';
import { smallImage } from '../vendor.ts';

export interface MemoryAt {
  waiting: number;
  /** In megabytes: the worker's own process, and that with its decoders and ExifTool. */
  own: number;
  total: number;
}

/** With small images and no model, whose fixed cost would hide any growth. */
export async function measureMemory(counts: number[]): Promise<MemoryAt[]> {
  const stack = await Stack.start({ tagging: { type: 'none' } });
  try {
    const { pid } = await stack.readyWorker();
    const figures: MemoryAt[] = [];
    for (const waiting of counts) {
      for (let number = figures.at(-1)?.waiting ?? 0; number < waiting; number++) {
        await stack.upload(await smallImage(number), `${number}.png`);
      }
      await until(
        async () => (await stack.count({ status: 'awaiting_approval' })) === waiting,
        500,
      );
      const [own, total]: [number[], number[]] = [[], []];
      // V8 grows and shrinks its young generations by tens of megabytes, so one look says little.
      for (let sample = 0; sample < 41; sample++, await sleep(1000)) {
        own.push(await ownMemoryOf(pid));
        total.push(await memoryOf(pid));
      }
      figures.push({ waiting, own: percentile(own, 0.5), total: percentile(total, 0.5) });
    }
    return figures;
  } finally {
    await stack.stop();
  }
}
