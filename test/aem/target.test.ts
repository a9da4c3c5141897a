import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { Author } from '../../src/aem/author.ts';
import { changesTo, outgoingOf } from '../../src/aem/publishing/outgoing-properties.ts';
import { UnreachableError } from '../../src/platform/errors.ts';
import { installedFile } from '../../src/platform/installation.ts';
import { fetchConfigSchema } from '../../src/processing/fetching/downloader.ts';
import { loadConfig } from '../../src/runtime/config/load-config.ts';
import { AemStandIn } from '../support/aem-stand-in.ts';
import { scratchFolder } from '../support/scratch.ts';

const aem = await new AemStandIn().start();
afterAll(() => aem.close());

async function load(yaml) {
  const file = path.join(scratchFolder(), 'millrace.yaml');
  writeFileSync(file, yaml);
  const environment = new Proxy({}, { get: () => 'a-secret-from-the-environment' });
  return (await loadConfig(file, environment)).sections;
}

function examplesIn(page) {
  const blocks = readFileSync(installedFile(page), 'utf8').matchAll(/```yaml\n(.*?)```/gs);
  return Promise.all([...blocks].map(([, yaml]) => load(yaml)));
}

test('the configurations in the docs load', async () => {
  const [beside, instead] = await examplesIn('docs/aem.md');
  expect(beside.publish.get('aem').root).toBe('/content/dam/approved');
  expect(beside.aem.events.folder).toEqual(['/content/dam/inbox']);
  expect([instead.aem, instead.buckets.size, instead.feeds.size]).toEqual([undefined, 1, 1]);
  const [buckets] = await examplesIn('docs/intake.md');
  expect(buckets.buckets.get('drop').prefix).toBe('photos/');
});

test.each([
  ['publish: { out: { type: aem } }', /needs the section aem/],
  ['aem: { author: "https://me:word@aem.test", auth: { bearer: x } }', /no path or password/],
  ['aem: { author: "nowhere", auth: { bearer: x } }', /http or https/],
  ['publish: { out: { type: aem, root: /content/dam/../sites } }', /or a folder below it/],
])('%s is refused', (yaml, message) => expect(load(yaml)).rejects.toThrow(message));

test.each([
  [{ bearer: 'token' }, 'Bearer token'],
  [{ username: 'me', password: 'word' }, `Basic ${btoa('me:word')}`],
])('%j signs in, and being turned down is an outage', async (auth, header) => {
  const author = new Author({ author: aem.url, auth }, fetchConfigSchema.parse(undefined));
  aem.put('/content/dam/a.txt', Buffer.from('a'), { metadata: { 'dc:title': 'A' } });
  await expect(author.metadataOf('/content/dam/a.txt')).rejects.toThrow(UnreachableError);
  aem.tokens.add(header);
  expect(await author.metadataOf('/content/dam/a.txt')).toMatchObject({ 'dc:title': 'A' });
  await author.close();
});

test('terms go out as tags if they are public, beside those that people have added', () => {
  const asset = { metadata: { creator: 'Studio', cost: 3 }, terms: ['Boats > Sea kayak'] };
  const found = { 'cq:tags': ['theirs:one', 'boats:canoe'], 'dam:status': 'approved' };
  const written = { writtenProperties: [], writtenTags: ['boats:canoe'] };
  expect(changesTo(found, outgoingOf(asset, ['terms', 'creator']), written)).toEqual({
    'dc:creator': ['Studio'],
    'cq:tags': ['theirs:one', 'boats:sea-kayak'],
  });
  expect(changesTo(found, outgoingOf(asset, []), written)).toEqual({ 'cq:tags': ['theirs:one'] });
});

test('properties go to the metadata node, and a client that is not allow-listed waits', async () => {
  const config = { author: aem.url, auth: aem.config.auth };
  const author = new Author(config, fetchConfigSchema.parse(undefined));
  const asset = aem.put('/content/dam/b.txt', Buffer.from('b'));
  const properties = { 'dc:rights': 'Studio', onTime: '2030-01-01T00:00:00.000Z' };
  aem.isClientAllowed = false;
  const refused = await author.writeMetadata('/content/dam/b.txt', properties).catch((it) => it);
  expect(refused).toBeInstanceOf(UnreachableError);
  expect(refused.message).toMatch(/Cloud Manager/);

  aem.isClientAllowed = true;
  await author.writeMetadata('/content/dam/b.txt', properties);
  expect([asset.metadata, asset.content]).toEqual([
    { 'dc:rights': 'Studio' },
    { onTime: properties.onTime },
  ]);
  expect(await author.metadataOf('/content/dam/b.txt')).toMatchObject(properties);
  await author.close();
});
