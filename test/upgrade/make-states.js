// Has a release store the states that are hardest to upgrade, and packs them for `states.test.ts`. It drives
// the release through its own test library, which needs Jest:
//
//   RELEASE=BUILT_CHECKOUT LABEL=0.2.0 npm test -- --config '{"testRegex": "make-states",
//     "roots": ["test"], "extensionsToTreatAsEsm": [".ts"], "transform": {"ts$": "@swc/jest"}}'
//
// A stored fixture is never made again.
import { copyFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import process from 'node:process';
import { expect, test } from '@jest/globals';
import sharp from 'sharp';
import { create } from 'tar';

const { RELEASE, LABEL } = process.env;
const { Library } = await import(path.resolve(RELEASE, 'test/support/library.ts'));
const library = new Library();

const CONFIG = {
  approval: [{ when: { metadata: { brand: 'strict' } }, approvers: 2 }],
  businessRules: [{ when: { metadata: { usage: 'web' } }, set: { channel: 'online' } }],
  publish: { site: { type: 'folder', path: './public' } },
  feeds: { vendor: { sources: ['./records.jsonl'], files: '.' } },
};

let shade = 0;
function newPicture() {
  const background = { r: (shade += 9), g: 90, b: 160 };
  return sharp({ create: { width: 64, height: 48, channels: 3, background } }).jpeg();
}

const fieldsWith = (more) => ({
  metadata: { brand: 'plain', campaign: 'spring', title: 'Approved', ...more },
});
const send = (name, more, of = undefined, who = 'carl') =>
  library.upload(who, `${name}.jpg`, newPicture().toBuffer(), { of, ...fieldsWith(more) });

async function decide(asset, decision) {
  expect((await library.decide('anna', asset, decision, 'Because')).status).toBeLessThan(300);
  return library.settled(asset);
}

const live = async (name, more) => decide(await send(name, more), 'approve');

async function edit(who, asset, change) {
  const url = `/api/assets/${asset.id}/metadata`;
  expect((await library.request(who, 'PATCH', url, change)).status).toBeLessThan(300);
  return library.settled(asset);
}

async function importRecord(record, file, { isToFinish }) {
  await newPicture().toFile(path.join(library.folder, file));
  const line = JSON.stringify({ url: file, hash: file, title: 'Approved', ...record });
  writeFileSync(path.join(library.folder, 'records.jsonl'), line);
  const { body } = await library.post('admin', '/feeds/vendor/imports', {});
  const run = { importId: body.id, number: 1 };
  await library.activity('planImport', run);
  // The import begins with the record's workflow, and ends once that has done its steps.
  await library.activity('advanceImport', run);
  if (isToFinish) await library.settle().then(() => library.activity('advanceImport', run));
  return (await library.get(`/assets?feed=vendor`)).items.find(
    ({ externalId }) => externalId === record.id,
  );
}

test('the release stores each state', async () => {
  await library.open(CONFIG, {});
  await library.addUser('anna', 'approver');
  await library.addUser('bert', 'approver');
  await library.addUser('carl', 'contributor');

  await live('ruled', { usage: 'web' });
  await decide(await send('half-approved', { brand: 'strict' }), 'approve');

  const pending = await live('pending-edit', { licenseEndDate: '2090-01-01' });
  await edit('anna', pending, { set: { credit: 'Approved' }, addTags: ['approved'] });
  const change = { title: 'Pending', credit: 'Pending', campaign: 'autumn', usage: 'web' };
  await edit('carl', pending, { set: change, addTags: ['pending'] });
  await edit('bert', pending, { set: { description: 'Pending' } });

  const rejected = await live('rejected-edit');
  await decide(await edit('carl', rejected, { set: { title: 'Rejected' } }), 'reject');

  await send('pending-version', { title: 'Pending' }, await live('pending-version'));

  const untrusted = await live('untrusted');
  await send('untrusted', { expiresAt: '2001-01-01' }, untrusted);

  const expired = await live('expired', { expiresAt: '2001-01-01' });
  await decide(await send('expired', {}, expired), 'reject');

  const position = { GPSLatitudeRef: 'N', GPSLatitude: '51/1 30/1 3/1' };
  const located = newPicture().withExif({ IFD3: position }).toBuffer();
  const withPosition = await library.approved('located.jpg', located, fieldsWith());
  const inFolder = (file) => path.join(library.folder, file);
  copyFileSync(inFolder(`public${withPosition.path}`), inFolder('copy.jpg'));
  for (const asset of [await live('withdrawn'), withPosition]) {
    await library.post('anna', `/assets/${asset.id}/withdraw`, { comment: 'No licence' });
    await library.settled(asset);
  }

  // Renaming a folder moved only the proposal.
  await edit('carl', await live('pending-folder', { brand: 'former' }), {
    set: { title: 'Pending' },
  });
  const rename = { from: '/former', to: '/renamed' };
  expect((await library.post('admin', '/folders/move', rename)).status).toBeLessThan(300);
  await library.settle();

  await decide(
    await importRecord({ id: 'incoming' }, 'incoming.jpg', { isToFinish: true }),
    'approve',
  );
  await importRecord({ id: 'incoming', title: 'Pending' }, 'incoming-2.jpg', { isToFinish: false });

  const shown = {};
  for (const asset of (await library.get('/assets')).items)
    shown[asset.externalId ?? path.parse(asset.name).name] = await library.view(asset);
  const stored = { config: CONFIG, tokens: library.tokens, shown };
  writeFileSync(path.join(library.folder, 'stored.json'), JSON.stringify(stored));
  await library.close();
  const file = path.join(import.meta.dirname, `${LABEL}-states.tgz`);
  const entries = ['data', 'public', 'stored.json', 'copy.jpg', 'incoming-2.jpg'];
  await create({ cwd: library.folder, file, gzip: true, portable: true }, entries);
}, 300_000);
