import { createReadStream, createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { sendFiles } from '../src/client/send-files.ts';
import type { Metadata } from '../src/platform/metadata.ts';
import { createDownloader } from '../src/processing/fetching/downloader.ts';
import { openServices } from '../src/runtime/services.ts';
import type { ImportView } from '../src/sources/feeds/describe-import.ts';
import { feedNamed } from '../src/sources/feeds/imports.ts';
import { mergeParts, type Merged } from '../src/sources/feeds/planning/merge.ts';
import { partReader } from '../src/sources/feeds/planning/parts.ts';
import { seedOf } from '../src/sources/feeds/planning/record-hash.ts';
import { inputsOf, type Input } from '../src/sources/feeds/reading/inputs.ts';
import { now } from '../src/storage/catalog/catalog.ts';
import { percentile, rounded, timed } from './figures.ts';
import { memoryOf } from './processes.ts';
import { Stack } from './stack.ts';

const PROPERTIES = Array.from({ length: 195 }, (_, index) => `property_${index}`);

function recordOf(number: number): Metadata {
  const record: Metadata = {
    // Scattered, as a vendor's keys are in no useful order.
    id: `sku-${(Math.imul(number, 0x9e3779b1) >>> 0).toString(36)}`,
    url: `https://cdn.example/images/${number}.jpg?signature=${number.toString(36)}`,
    filename: `${number}.jpg`,
    hash: number.toString(16).padStart(32, 'f'),
    modified: '2030-03-04T10:15:30Z',
  };
  PROPERTIES.forEach((name, index) => (record[name] = `value ${(number * (index + 1)) % 9973}`));
  return record;
}

/** Writes the feed, and the rows of `assets` that importing it would have left: all that a run reads. */
async function prepare(stack: Stack, file: string, count: number): Promise<void> {
  const services = await openServices('bench', stack.settings);
  const feed = feedNamed(services.config, 'vendor');
  const inputs = inputsOf(feed, createDownloader(services.config.fetch), stack.folder);
  const toPart = partReader(feed, (await inputs.next()).value as Input);

  async function* lines(): AsyncGenerator<string> {
    for (let first = 0; first < count; first += 1000) {
      const records = Array.from({ length: Math.min(1000, count - first) }, (_, at) =>
        recordOf(first + at),
      );
      const rows = records.map((record) => {
        const part = toPart(record, false);
        const [{ hashes }] = mergeParts([part], feed, { timeZone: 'UTC' }, seedOf(feed)) as [
          Merged,
        ];
        const times = { createdAt: now(), updatedAt: now() };
        const key = { id: `id-${part.key}`, space: 'vendor', externalId: part.key };
        return {
          ...key,
          arrivals: 1,
          revisions: 1,
          arrival: 1,
          status: 'approved' as const,
          edits: {},
          uploadedBy: 'feed vendor',
          ...times,
          ...hashes,
        };
      });
      await services.catalog.db.insertInto('assets').values(rows).execute();
      yield records.map((record) => `${JSON.stringify(record)}\n`).join('');
    }
  }
  await pipeline(lines, createWriteStream(file, { flush: true }));
  await services.close();
}

async function merelyParse(file: string): Promise<void> {
  for await (const line of createInterface({ input: createReadStream(file) })) JSON.parse(line);
}

async function measure(records: number): Promise<Record<string, number>> {
  const feeds = { vendor: { sources: ['feed.jsonl'], missing: 'retire' } };
  const stack = await Stack.start({ feeds, tagging: { type: 'none' } });
  try {
    const file = path.join(stack.folder, 'feed.jsonl');
    await prepare(stack, file, records);
    const worker = stack.run('worker');
    const upload = { path: path.join(stack.folder, 'millrace.yaml'), bytes: 0 };
    upload.bytes = (await stat(upload.path)).size;
    const [parseMs] = await timed(() => merelyParse(file));

    let run = await stack.api.call<ImportView>('POST', '/feeds/vendor/imports');
    const [reads, uploads, memory] = [[] as number[], [] as number[], [] as number[]];
    while (run.state === 'running') {
      await sleep(250);
      const [readMs, latest] = await timed(() =>
        stack.api.call<ImportView>('GET', `/imports/${run.id}`),
      );
      run = latest;
      memory.push(await memoryOf(worker.pid));
      if (reads.push(readMs) % 40 !== 10) continue;
      uploads.push((await timed(() => sendFiles(stack.api, [upload], {}, () => {})))[0]);
    }
    if (run.counts.unchanged !== records) throw new Error(`Unexpected: ${JSON.stringify(run)}`);

    const runMs = Date.parse(run.finishedAt ?? '') - Date.parse(run.createdAt);
    return {
      records,
      parseSeconds: parseMs / 1000,
      runSeconds: runMs / 1000,
      ratio: runMs / parseMs,
      microsecondsPerRecord: (runMs * 1000) / records,
      assetsChanged: run.progress.changes ?? NaN,
      peakWorkerMegabytes: Math.max(...memory),
      slowestReadMs: percentile(reads, 1),
      slowestUploadMs: percentile(uploads, 1),
    };
  } finally {
    await stack.stop();
  }
}

export async function benchUnchangedFeed(sizes: number[]): Promise<void> {
  for (const records of sizes) console.log(rounded(await measure(records)));
}
