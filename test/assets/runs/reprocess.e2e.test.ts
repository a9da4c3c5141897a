import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { colourTagging } from '../../support/colour-tagging.ts';
import { startFileServer } from '../../support/file-server.ts';
import { end, Instance, stepOf } from '../../support/instance.ts';
import { picture } from '../../support/pictures.ts';

const millrace = new Instance();
const base = colourTagging();
const photo = await picture({ color: 'red', width: 400, height: 200 });
const isAtRest = ({ steps }) => steps.every(({ state }) => state === 'done' || state === 'skipped');

function xmp(title, keyword) {
  return `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
    <rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" dc:title="${title}">
    <dc:subject><rdf:Bag><rdf:li>${keyword}</rdf:li></rdf:Bag></dc:subject>
    </rdf:Description></rdf:RDF></x:xmpmeta>`;
}

const asked = [];
const others = await startFileServer(({ url, headers }, response) => {
  if (url === '/photo.jpg') return response.end(photo);
  if (url === '/photo.xmp') return response.end(xmp('Announced', 'kayak'));
  asked.push(`${url} ${headers.authorization}`);
  if (asked.length === 1) return response.writeHead(503).end();
  response.end(JSON.stringify({ product: { maker: 'Northwater', line: 'Print', cost: 12 } }));
});
const lookup = {
  url: `${others.url}/products/{sku}`,
  headers: { authorization: 'Bearer key' },
  fields: { brand: 'product.maker', campaign: 'product.line' },
};
const renditions = {
  print: { width: 100, when: { folder: '/northwater/print', type: 'image/*' } },
};

beforeAll(() =>
  millrace.start({ config: { ...base, lookup, renditions, steps: { lookup: { delay: '10ms' } } } }),
);
afterAll(() => others.close());

test('sidecars attach to their photos, under what was supplied, and are no assets', async () => {
  const files = {
    'shoot/long.jpg': photo,
    'shoot/long.jpg.xmp': xmp('Long', 'fjord'),
    'shoot/short.JPG': photo,
    'shoot/Short.XMP': xmp('Short', 'fjord'),
    'shoot/under/short.xmp': xmp('Stray', 'nothing'),
  };
  mkdirSync(path.join(millrace.folder, 'shoot/under'), { recursive: true });
  for (const [name, bytes] of Object.entries(files))
    writeFileSync(path.join(millrace.folder, name), bytes);
  const { stdout } = await millrace.cli(['upload', 'shoot', '--wait', '--json']);
  expect(JSON.parse(stdout).assets).toMatchObject([
    { name: 'long.jpg', metadata: { title: 'Long', keywords: ['fjord'] } },
    { name: 'short.JPG', metadata: { title: 'Short' } },
    {
      name: 'short.xmp',
      warnings: expect.arrayContaining([expect.stringMatching(/without its photo/)]),
    },
  ]);
  expect((await millrace.cli(['unmapped', '--limit', '1'])).stdout).toBe('2 assets  fjord\n');

  const data = { url: `${others.url}/photo.jpg`, sidecarUrl: `${others.url}/photo.xmp` };
  const announced = await millrace.announce({ ...data, metadata: { title: 'Supplied' } });
  expect((await millrace.when(announced, 'awaiting_approval')).metadata).toMatchObject({
    title: 'Supplied',
    keywords: ['kayak'],
  });
});

test('a lookup is retried alone, and its answer decides the folder and the renditions', async () => {
  const sent = await millrace.upload('a.jpg', photo, { metadata: { sku: 'A/1?x' } });
  const asset = await millrace.when(sent, 'awaiting_approval');
  expect(asked).toEqual(Array(2).fill('/products/A%2F1%3Fx Bearer key'));
  expect(asset.path).toBe('/northwater/print/a.jpg');
  expect(asset.metadata.cost).toBeUndefined();
  expect(asset.renditions.map(({ name }) => name)).toEqual(['preview', 'print', 'thumbnail']);
  expect(stepOf(asset, 'move').attempts).toBe(1);
});

test('reprocessing follows new rules and terms, and keeps edits and approvals', async () => {
  const metadata = { brand: 'Acme', campaign: 'Old', title: 'Supplied', keywords: ['paddle'] };
  const sent = await millrace.when(
    await millrace.upload('b.jpg', photo, { metadata }),
    'awaiting_approval',
  );
  await millrace.post(`/assets/${sent.id}/decision`, { decision: 'approve' });
  await millrace.cli(['edit', sent.id, '--meta', 'Title=Edited', '--meta', 'campaign=New']);
  // A run's steps are done before its workflow has closed it, which is the last change.
  await (await millrace.startedWorkflowOf(await millrace.when(sent, isAtRest))).result();
  const edited = await millrace.get(`/assets/${sent.id}`);
  expect(edited).toMatchObject({ status: 'approved', live: { path: '/acme/new/b.jpg' } });

  await end(millrace.worker, 'SIGTERM');
  appendFileSync(base.taxonomy, 'Gear > Paddle\n');
  millrace.configure({
    ...base,
    filing: [{ folder: '/brands/{brand}' }],
    renditions: { tiny: { width: 10 } },
  });
  const selection = ['--folder', '/acme', '--steps', 'move'];
  expect((await millrace.cli(['reprocess', ...selection, '--dry-run'])).stdout).toContain(
    '/acme/new/b.jpg',
  );
  expect(await millrace.get(`/assets/${sent.id}`)).toEqual(edited);
  // This worker runs the job, but none of the steps.
  millrace.spawn(['worker', '--queues', 'workflows']);
  const reprocessing = millrace.cli(['reprocess', ...selection, '--wait']);
  const job = await millrace.until('the job to reach the asset', async () =>
    (await millrace.get('/jobs')).items.find(({ unfinished }) => unfinished === 1),
  );
  expect(job).toMatchObject({ state: 'running', changed: 1 });
  expect((await millrace.get(`/assets/${sent.id}`)).status).toBe('approved');

  millrace.spawn(['worker']);
  expect(await reprocessing).toMatchObject({
    code: 0,
    stdout: 'reprocess: 1 asset\n',
    stderr: expect.stringMatching(/0 of 1\n[^]*1 of 1\n$/),
  });
  const asset = await millrace.get(`/assets/${sent.id}`);
  expect(asset).toMatchObject({
    status: 'approved',
    decisions: edited.decisions,
    metadata: { title: 'Edited' },
    live: { path: '/brands/acme/b.jpg' },
    terms: expect.arrayContaining(['Gear > Paddle']),
  });
  expect(asset.renditions.map(({ name }) => name)).toContain('tiny');
  expect(stepOf(asset, 'tag')).toEqual(stepOf(edited, 'tag'));
});

test('`teach` marks assets by their ids and by a filter', async () => {
  const upload = async (color) => {
    const sent = await millrace.upload('taught.jpg', await picture({ color }), {
      metadata: { line: color },
    });
    return (await millrace.when(sent, 'awaiting_approval')).id;
  };
  const [green, blue] = await Promise.all(['green', 'blue'].map(upload));
  const marked = () =>
    Promise.all(
      ['exampleOf', 'counterExampleOf'].map(async (filter) =>
        (await millrace.get(`/assets?${filter}=Boats > Kayak`)).items.map(({ id }) => id),
      ),
    );
  const teach = async (...args) =>
    expect(await millrace.cli(['teach', 'Kayak', ...args])).toMatchObject({ code: 0 });

  await teach(green);
  await teach('--not', '--field', 'line:blue');
  expect(await marked()).toEqual([[green], [blue]]);
  await teach('--not', green);
  await teach('--field', 'line:blue');
  expect(await marked()).toEqual([[blue], [green]]);
});
