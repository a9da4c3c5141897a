import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { defineStep, testStep } from '../../dist/src/index.js';
import qualityCheck from '../../examples/steps/quality-check.js';
import { stepOrder } from '../../src/assets/steps/custom-steps.ts';
import { configSchema } from '../../src/runtime/config/schema.ts';
import { scene } from '../support/pictures.ts';
import { scratchFolder } from '../support/scratch.ts';

async function saved(image) {
  const file = path.join(scratchFolder(), 'photo.jpg');
  await image.jpeg().toFile(file);
  return file;
}

test('a step is tested on a file, with no server', async () => {
  const [sharp, small] = [await saved(scene()), await saved(scene({ width: 300 }))];
  expect((await testStep(qualityCheck, sharp)).reject).toBeUndefined();
  expect((await testStep(qualityCheck, small)).reject).toMatch('300 × 200');
  expect(
    (await testStep(qualityCheck, small, { options: { shortestSide: 100 } })).reject,
  ).toBeUndefined();

  const writing = defineStep(({ asset, scratch }) => {
    writeFileSync(`${scratch}/out.txt`, asset.metadata.brand);
    return { renditions: { note: { file: `${scratch}/out.txt` } } };
  });
  const { renditions } = await testStep(writing, small, { metadata: { brand: 'Acme' } });
  expect(String(renditions.note.data)).toBe('Acme');
  await expect(testStep(() => ({ rejected: 'x' }), small)).rejects.toThrow('"rejected"');
});

const parse = (customSteps) => configSchema('.').parse({ customSteps }).customSteps;
const after = (step, more) => ({ after: step, module: 'a.js', ...more });

test('steps follow what they name, in the order written', () => {
  const steps = parse({ c: after('a'), a: after('move'), b: after('move') });
  expect(stepOrder(steps).slice(1, 6)).toEqual(['move', 'a', 'c', 'b', 'enrich']);
});

test.each([
  [{ a: after('b'), b: after('a') }, 'leads back'],
  [{ a: after('nothing') }, 'expected one of fetch'],
  [{ tag: after('move') }, 'none of'],
  [{ a: after('enrich', { when: { term: 'People' } }) }, 'only after mapTaxonomy'],
  [{ a: { after: 'move' } }, 'either'],
  [{ a: { after: 'move', url: 'https://a.example' } }, '`secret`'],
])('%j is refused', (steps, message) => expect(() => parse(steps)).toThrow(message));
