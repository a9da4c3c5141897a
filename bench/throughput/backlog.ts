import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import type { AssetView } from '../../src/assets/views/asset-schema.ts';
import { percentile, timed } from '../figures.ts';
import { Stack, until } from '../stack.ts';
import { Vendor } from '../vendor.ts';
import { taggingFor, type Course } from './contender.ts';

const UPLOADS = 9;
const WEBHOOKS = 200;
/** Between webhooks, as from a sender that is itself at work. */
const WEBHOOK_PAUSE_MS = 25;

/** Medians: from sending to awaiting approval, and the part of that in which a step was running. */
interface UploadTime {
  whole: number;
  inSteps: number;
}

export interface UnderBacklog {
  records: number;
  /** Steps that began twice. No worker died, so each is a false alarm. */
  repeatedSteps: number;
  uploadMs: { idle: UploadTime; behindBacklog: UploadTime };
  acknowledgementMs: { median: number; p99: number; emptyMedian: number };
}

/** What people and other systems notice while a feed of photos keeps the worker fully busy. */
export async function measureUnderBacklog(
  { photos, model }: Course,
  records: number,
): Promise<UnderBacklog> {
  const vendor = await Vendor.start(photos);
  const stack = await Stack.start({
    tagging: taggingFor(model),
    feeds: { vendor: { sources: ['feed.jsonl'] } },
    fetch: { allowHosts: ['127.0.0.1'] },
  });

  async function medianUpload(first: number): Promise<UploadTime> {
    const [whole, inSteps]: [number[], number[]] = [[], []];
    for (let number = first; number < first + UPLOADS; number++) {
      const [ms, asset] = await timed(async () =>
        stack.untilAwaiting((await stack.upload(photos(number), `${number}.jpg`)).id),
      );
      whole.push(ms);
      inSteps.push(timeInSteps(asset));
    }
    return { whole: percentile(whole, 0.5), inSteps: percentile(inSteps, 0.5) };
  }

  try {
    await stack.readyWorker();
    // The same photos each time, in other variants.
    const round = photos.originals;
    await medianUpload(0);
    const idle = await medianUpload(round);

    await vendor.writeFeed(stack.folder, 3 * round, records);
    const { id } = await stack.api.call<{ id: string }>('POST', '/feeds/vendor/imports');
    const finished = (): Promise<number> => stack.count({ batch: id, status: 'awaiting_approval' });
    await until(async () => (await finished()) >= records / 10, 500);
    const behindBacklog = await medianUpload(2 * round);
    const acknowledgementMs = await timeWebhooks(stack, (number) =>
      vendor.urlOf(3 * round + records + number),
    );
    if ((await finished()) === records) throw new Error('The backlog ran out too soon.');
    let repeatedSteps = 0;
    for await (const { steps } of stack.api.search({}))
      repeatedSteps += steps.filter(({ attempts }) => attempts > 1).length;
    return { records, repeatedSteps, uploadMs: { idle, behindBacklog }, acknowledgementMs };
  } finally {
    await stack.stop();
    vendor.close();
  }
}

function timeInSteps({ steps }: AssetView): number {
  return steps.reduce(
    (ms, { startedAt, finishedAt }) =>
      ms + (startedAt && finishedAt ? Date.parse(finishedAt) - Date.parse(startedAt) : 0),
    0,
  );
}

/** In turn with a request that the same server answers without doing anything. */
async function timeWebhooks(
  stack: Stack,
  urlOf: (number: number) => string,
): Promise<UnderBacklog['acknowledgementMs']> {
  async function time(route: string, options?: Parameters<typeof request>[1]): Promise<number> {
    await sleep(WEBHOOK_PAUSE_MS);
    const start = performance.now();
    const { statusCode, body } = await request(stack.url + route, options);
    const answer = await body.text();
    if (statusCode >= 300) throw new Error(answer);
    return performance.now() - start;
  }

  const [empty, webhooks]: [number[], number[]] = [[], []];
  for (let number = 0; number < WEBHOOKS; number++) {
    empty.push(await time('/health/live'));
    webhooks.push(
      await time('/webhooks/upload', { method: 'POST', ...stack.webhook({ url: urlOf(number) }) }),
    );
  }
  return {
    median: percentile(webhooks, 0.5),
    p99: percentile(webhooks, 0.99),
    emptyMedian: percentile(empty, 0.5),
  };
}
