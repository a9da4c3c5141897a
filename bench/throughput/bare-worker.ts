import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import { approve } from '../../activities/approve.ts';
import { enrich } from '../../activities/enrich.ts';
import { mapTaxonomy } from '../../activities/map-taxonomy.ts';
import { move } from '../../activities/move.ts';
import { tag } from '../../activities/tag.ts';
import { openWorkerServices } from '../../activities/plumbing/worker-services.ts';
import { Attempt } from '../../src/assets/runs/attempt.ts';
import { readSettings } from '../../src/platform/settings.ts';
import { openServices } from '../../src/runtime/services.ts';

const STEPS = [
  ['move', move],
  ['enrich', enrich],
  ['tag', tag],
] as const;

const settings = readSettings(JSON.parse(process.argv[2] ?? '') as NodeJS.ProcessEnv);
const services = await openWorkerServices(
  await openServices('bare', settings),
  new AbortController().signal,
);

async function carry(assetId: string): Promise<void> {
  const run = { assetId, arrival: 1, number: 1 };
  for (const [name, work] of STEPS) {
    // With no tagger, `enrich` has skipped this step.
    if (name === 'tag' && !services.tagger) continue;
    const attempt = new Attempt(services, run, name, 1);
    const record = await attempt.begin();
    if (typeof record === 'string' || 'reason' in record) throw new Error(`${name} did not begin.`);
    const { signal } = new AbortController();
    await work(services, { record, attempt, signal, commit: (apply) => attempt.commit(apply) });
  }
  await mapTaxonomy(services, run, new Attempt(services, run, 'mapTaxonomy', 1));
  await approve(services, run);
  process.send?.(assetId);
}

// Enough that neither the decoders nor the model ever wait for work.
const inTurn = pLimit(3 * availableParallelism());
process.on('message', (assetId: string) => void inTurn(carry, assetId));
process.send?.('ready');
