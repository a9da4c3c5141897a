import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { DEFAULT_MODEL, RELEASES } from '../../../src/processing/tagging/local/siglip/releases.ts';
import { ModelUnavailableError } from '../../../src/processing/tagging/tagger.ts';
import { startModelHub } from '../../support/model-hub.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { openTagger } from './taggers.ts';

const { revision, files } = RELEASES.get(DEFAULT_MODEL);

async function startHub(folder = scratchFolder()) {
  const hub = await startModelHub(`${DEFAULT_MODEL}/resolve/${revision}`, folder);
  process.env.HF_ENDPOINT = `${hub.url}/`;
  return hub;
}

test('after a failure, waiting assets do not each ask the hub', async () => {
  const hub = await startHub();
  const { tagger } = openTagger({ retryAfter: '1h' });
  for (let asset = 0; asset < 20; asset++) {
    await expect(tagger.ready()).rejects.toThrow(ModelUnavailableError);
  }
  expect(hub.requests).toBe(1);
});

test('an unreachable hub is named, with the remedy', async () => {
  (await startHub()).stop();
  const loading = openTagger({}).tagger.ready();
  await expect(loading).rejects.toThrow(/127\.0\.0\.1.*ECONNREFUSED.*connection.*folder/);
});

test('a mirror with other files is refused, with the remedy', async () => {
  const folder = scratchFolder();
  writeFileSync(path.join(folder, files[0].name), Buffer.alloc(files[0].bytes));
  await startHub(folder);
  await expect(openTagger({}).tagger.ready()).rejects.toThrow(/SHA-256.*connection.*folder/);
});

test('the id of another kind of model is refused with the remedy, and nothing is downloaded', async () => {
  const hub = await startHub();
  const { tagger, logged } = openTagger({ model: 'Xenova/clip-vit-base-patch32' });
  await expect(tagger.ready()).rejects.toThrow(ModelUnavailableError);

  const cause = expect.stringMatching(
    /Xenova\/clip.*only SigLIP and SigLIP 2.*Set tagging\.model to google\/siglip-base/,
  );
  expect(tagger.status).toEqual({ state: 'unavailable', cause });
  expect(logged).toEqual([cause]);
  expect(hub.requests).toBe(0);
});
