import { mkdtemp, rm } from 'node:fs/promises';
import { cpus, tmpdir } from 'node:os';
import path from 'node:path';
import { measureAccuracy } from './tagging-accuracy.ts';
import { measureScale } from './tagging-scale.ts';

export async function benchTagging(): Promise<void> {
  const { MILLRACE_SAMPLES: samples, MILLRACE_TEST_MODELS: models } = process.env;
  if (!samples || !models) {
    throw new Error('Set MILLRACE_SAMPLES and MILLRACE_TEST_MODELS, as docs/tagging.md describes.');
  }
  const cache = await mkdtemp(path.join(tmpdir(), 'millrace-bench-'));
  try {
    console.log(`${cpus().length} cores, ${cpus()[0]?.model}, Node.js ${process.version}`);
    await measureScale(samples, models, cache);
    await measureAccuracy(samples, models);
  } finally {
    await rm(cache, { recursive: true, force: true });
  }
}
