import { mkdtemp, rm } from 'node:fs/promises';
import { cpus, tmpdir } from 'node:os';
import path from 'node:path';
import { measureAccuracy } from './tagging-accuracy.ts';
import { measureScale } from './tagging-scale.ts';

// npm run bench -- tagging [scale | accuracy]

const { MILLRACE_SAMPLES: samples, MILLRACE_TEST_MODELS: models } = process.env;
if (!samples || !models) {
  console.error('Set MILLRACE_SAMPLES and MILLRACE_TEST_MODELS, as docs/tagging.md describes.');
  process.exit(1);
}

const [only] = process.argv.slice(2);
const cache = await mkdtemp(path.join(tmpdir(), 'millrace-bench-'));
try {
  console.log(`${cpus().length} cores, ${cpus()[0]?.model}, Node.js ${process.version}`);
  if (only !== 'accuracy') await measureScale(samples, models, cache);
  if (only !== 'scale') await measureAccuracy(samples, models);
} finally {
  await rm(cache, { recursive: true, force: true });
}
