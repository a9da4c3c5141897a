import { createHash } from 'node:crypto';
import { beforeAll, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { colourTagging } from '../../support/colour-tagging.ts';
import { recordHistory } from '../../support/histories.ts';
import { Instance, stepOf } from '../../support/instance.ts';
import { picture } from '../../support/pictures.ts';
import { EMBEDDING_LENGTH } from '../../support/stand-in-model.ts';

const millrace = new Instance();
beforeAll(() =>
  millrace.start({
    config: { ...colourTagging(), renditions: { square: { width: 50, height: 50, fit: 'cover' } } },
  }),
);

test('an upload is filed, described, tagged and mapped, then waits and is approved', async () => {
  const photo = await picture({ width: 2000, height: 1500, color: 'red' });
  const metadata = { brand: 'Northwater', campaign: 'Spring', keywords: ['kayaks', 'fjord'] };
  const sent = await millrace.upload('Red Kayak HERO.JPG', photo, { metadata });
  const asset = await millrace.when(sent, 'awaiting_approval');

  expect(asset).toMatchObject({
    version: 1,
    name: 'Red Kayak HERO.JPG',
    path: '/northwater/spring/red-kayak-hero.jpg',
    type: 'image/jpeg',
    bytes: photo.length,
    sha256: createHash('sha256').update(photo).digest('hex'),
    width: 2000,
    height: 1500,
    warnings: [],
    duplicateOf: null,
    live: null,
    metadata: { ...metadata, category: 'hero-image', processingVersion: expect.any(String) },
    tags: [{ label: expect.stringMatching(/red/i), source: 'model' }],
    unmappedTags: ['fjord'],
  });
  expect(asset.terms.toSorted()).toEqual(['Boats > Kayak', 'Colours > Red']);
  expect((await millrace.get(`/assets/${sent.id}/original`)).equals(photo)).toBe(true);
  expect((await millrace.get(`/assets/${sent.id}/embedding`)).embedding).toHaveLength(
    EMBEDDING_LENGTH,
  );
  for (const [name, width] of Object.entries({ preview: 1280, thumbnail: 320, square: 50 })) {
    const rendition = await millrace.get(`/assets/${sent.id}/renditions/${name}`);
    expect((await sharp(rendition).metadata()).width).toBe(width);
  }

  const workflow = millrace.workflowOf(sent);
  const query = `AssetName = 'Red Kayak HERO.JPG' AND AssetBatch = '${sent.batchId}' AND AssetStatus = 'awaiting_approval'`;
  await millrace.until('Temporal to list it', async () => {
    return (await millrace.temporal.workflow.count(query)).count === 1;
  });
  expect(await workflow.query('progress')).toEqual({
    status: 'awaiting_approval',
    step: 'approve',
    stage: 'approval',
    finished: ['move', 'enrich', 'tag', 'mapTaxonomy'],
  });

  await recordHistory('waiting', workflow);

  const reply = await millrace.post(`/assets/${sent.id}/decision`, { decision: 'approve' });
  expect(reply).toMatchObject({
    status: 202,
    body: { status: 'approved', live: { version: 1, path: asset.path } },
  });
  expect(await workflow.result()).toBe('approved');
  await recordHistory('approved', workflow);

  const found = async (filter) =>
    (await millrace.get(`/assets?batch=${sent.batchId}&${filter}`)).total;
  for (const filter of [
    'q=kayak+NORTHWATER',
    'q=fjo*',
    'term=boats',
    'folder=/Northwater',
    'type=image',
  ]) {
    expect([filter, await found(filter)]).toEqual([filter, 1]);
  }
  for (const filter of ['q=kayak+canoe', 'q="', 'term=Blue', 'folder=/north', 'status=failed']) {
    expect([filter, await found(filter)]).toEqual([filter, 0]);
  }
});

test('files of one name never overwrite each other, and equal bytes are kept once', async () => {
  const photo = await picture({ color: 'blue', width: 1400 });
  const before = millrace.storedFiles().length;
  const sent = await Promise.all(
    ['Twin.jpg', 'twin.JPG', 'twin'].map((n) => millrace.upload(n, photo)),
  );
  const assets = await Promise.all(sent.map((asset) => millrace.when(asset, 'awaiting_approval')));

  const paths = assets.map(({ path }) => path);
  expect(new Set(paths).size).toBe(3);
  expect(paths).toContain('/images/uncategorized/twin.jpg');
  const [original, ...others] = assets.filter(({ duplicateOf }) => duplicateOf === null);
  expect(others).toEqual([]);
  expect(assets.filter(({ duplicateOf }) => duplicateOf === original.id)).toHaveLength(2);
  await millrace.until('one original and three renditions to be left', () => {
    return millrace.storedFiles().length === before + 4;
  });
});

test('a file that is no picture is kept and approvable, and can never run as a page', async () => {
  const sent = await millrace.upload('page.html', '<!doctype html><script>alert(1)</script>');
  const asset = await millrace.when(sent, 'awaiting_approval');
  expect(asset).toMatchObject({ path: '/other/page.html', tags: [], renditions: [] });
  expect(stepOf(asset, 'tag').state).toBe('skipped');
  const { headers } = await millrace.request('GET', `/api/assets/${sent.id}/original`);
  expect(headers.get('content-disposition')).toMatch(/^attachment/);
  expect(headers.get('content-security-policy')).toContain('sandbox');
});
