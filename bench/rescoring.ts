import { appendFile, copyFile, mkdtemp, readdir, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import Database from 'better-sqlite3';
import { installedFile } from '../src/platform/installation.ts';
import type { Job } from '../src/operations/jobs/jobs.ts';
import type { Plan } from '../src/operations/rules/plan.ts';
import { copyAssets, endOf, runImport, runJob } from './bulk-work.ts';
import { rounded, timed } from './figures.ts';
import { Stack, until } from './stack.ts';

export interface RescoringOptions {
  photos: string;
  assets: number;
  growTo?: number;
}

const TAUGHT_TERMS = 1000;
const EXAMPLES = 50_000;

export async function benchRescoring({
  photos,
  assets,
  growTo = assets,
}: RescoringOptions): Promise<void> {
  const folder = await mkdtemp(path.join(tmpdir(), 'millrace-bench-'));
  const taxonomy = path.join(folder, 'taxonomy.yaml');
  await copyFile(installedFile('data/starter-taxonomy.yaml'), taxonomy);
  const files = (await readdir(photos, { recursive: true })).filter((it) => /\.jpe?g$/i.test(it));
  const records = files
    .slice(0, assets)
    .map((url, id) => JSON.stringify({ id, url, filename: `${id}.jpg` }));
  await writeFile(path.join(folder, 'feed.jsonl'), records.join('\n'));
  const vendor = {
    sources: ['feed.jsonl'],
    files: path.resolve(photos),
    approval: 'auto',
    folder: 'shop',
  };
  const stack = await Stack.start({ taxonomy, feeds: { vendor } }, { folder });
  try {
    await stack.readyWorker();
    await until(
      async () => (await stack.api.call<{ state: string }>('GET', '/tagging')).state === 'ready',
    );
    await runImport(stack, assets);
    const catalog = new Database(path.join(folder, 'catalog.db'));
    const again = (count: number): Promise<void> =>
      runJob(stack, '/jobs', { action: 'reprocess', steps: ['tag'], filter: {} }, count);

    // With no embeddings, the same job has the model see every picture.
    catalog.exec('delete from embeddings');
    const msAnAsset = (await timed(() => again(assets)))[0] / assets;
    console.log(rounded({ assets, taggedPerSecond: 1000 / msAnAsset }));
    for (const count of new Set([assets, growTo])) {
      if (count > assets) copyAssets(stack, assets, count);
      const report = (change: string, ms: number, more = {}): void =>
        console.log(
          rounded({
            change,
            assets: count,
            seconds: ms / 1000,
            ratio: (msAnAsset * count) / ms,
            ...more,
          }),
        );
      report('reprocess --steps tag', (await timed(() => again(count)))[0]);
      await appendFile(taxonomy, `\n${count === assets ? 'Carton' : 'Citrus'}:\n`);
      const [planMs, plan] = await timed(() => stack.command<Plan>('plan', '--json'));
      report('plan for a new term', planMs, {
        sample: plan.sample,
        retagged: plan.counts.retagged,
        estimate: plan.estimatedSeconds,
      });
      const { job } = await stack.command<{ job: Job }>('apply', '--yes', '--json');
      const [ms, done] = await timed(() => endOf(stack, job));
      report('its job', ms, { changed: done.changed });
    }

    if (growTo < EXAMPLES) return;
    catalog.exec(`insert into examples select 'Term ' || (seq % ${TAUGHT_TERMS}), seq, arrival, 1, '' from assets limit ${EXAMPLES};
      insert into lessons (term, state, revision) select distinct term, 'changed', 1 from examples`);
    const teach = { action: 'teach', term: 'Carton', filter: { externalId: '0' } };
    const [ms] = await timed(() => runJob(stack, '/jobs', teach, 1));
    const [oneMs] = await timed(() =>
      runJob(stack, '/jobs', { ...teach, filter: { externalId: '1' } }, 1),
    );
    console.log(
      rounded({ terms: TAUGHT_TERMS, fitSeconds: ms / 1000, oneMoreExampleSeconds: oneMs / 1000 }),
    );
    catalog.close();
  } finally {
    await stack.stop();
  }
}
