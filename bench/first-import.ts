import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import sharp from 'sharp';
import { eachAsset } from '../src/cli/selection.ts';
import type { ImportView } from '../src/feeds/describe-import.ts';
import { findFreePort } from '../src/ports.ts';
import { rounded, Stack } from './stack.ts';

/** A small window, so that even a short import spends most of its time at a steady pace. */
const WINDOW = 20;

function imageOf(number: number): Promise<Buffer> {
  const background = { r: number % 256, g: (number >> 8) % 256, b: 128 };
  return sharp({ create: { width: 64, height: 48, channels: 3, background } })
    .png()
    .toBuffer();
}

export async function benchFirstImport(records: number): Promise<void> {
  const images: Buffer[] = [];
  while (images.length < records) images.push(await imageOf(images.length));
  const port = await findFreePort();
  const vendor = createServer(({ url = '' }, response) =>
    response.end(images[Number(url.slice(1))]),
  );
  vendor.listen(port, '127.0.0.1');

  const stack = await Stack.start({
    feeds: { vendor: { sources: ['feed.jsonl'], approval: 'auto' } },
    fetch: { allowHosts: ['127.0.0.1'] },
    tagging: { type: 'none' },
    bulkWindow: WINDOW,
  });
  try {
    const lines = images.map(
      (_, id) => `${JSON.stringify({ id, url: `http://127.0.0.1:${port}/${id}` })}\n`,
    );
    await writeFile(path.join(stack.folder, 'feed.jsonl'), lines.join(''));
    const doomed = stack.run('worker');
    let run = await stack.api.call<ImportView>('POST', '/feeds/vendor/imports');
    while (run.state === 'running') {
      await sleep(500);
      run = await stack.api.call<ImportView>('GET', `/imports/${run.id}`);
      if (run.progress.finished >= records / 2 && !doomed.killed && doomed.kill('SIGKILL'))
        stack.run('worker');
    }

    const ends: number[] = [];
    const intact = new Set<string | null>();
    for await (const { externalId, status, version, sha256, steps } of eachAsset(stack.api, {})) {
      const sent = createHash('sha256')
        .update(images[Number(externalId)] ?? '')
        .digest('hex');
      if (status === 'approved' && version === 1 && sha256 === sent) intact.add(externalId);
      ends.push(Date.parse(steps.at(-2)?.finishedAt ?? ''));
    }
    ends.sort((a, b) => a - b);
    const endOf = (tenth: number): number => ends[Math.floor((records * tenth) / 10) - 1] ?? NaN;
    const lastToSecondTenth = (endOf(10) - endOf(9)) / (endOf(2) - endOf(1));
    console.log(rounded({ records, assets: ends.length, intact: intact.size, lastToSecondTenth }));
    if (ends.length !== records || intact.size !== records) process.exitCode = 1;
  } finally {
    await stack.stop();
    vendor.close();
  }
}
