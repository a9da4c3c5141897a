import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { jsonLines } from '../../support/feeds.ts';
import { startFileServer } from '../../support/file-server.ts';
import { recordHistory } from '../../support/histories.ts';
import { end, Instance } from '../../support/instance.ts';

const millrace = new Instance();
const downloads = [];
const broken = new Set(['/3']);
const held = new Map();
const vendor = await startFileServer(({ url }, response) => {
  downloads.push(url);
  if (held.has(url)) held.set(url, response);
  else response.writeHead(broken.has(url) ? 404 : 200).end(`content of ${url}`);
});

const write = (name, text) => writeFileSync(path.join(millrace.folder, name), text);
const record = (id, more) => ({
  id,
  url: `${vendor.url}/${id}`,
  filename: `${id}.txt`,
  hash: 'h',
  brand: 'Acme',
  ...more,
});
const ended = ({ id }) =>
  millrace.until('the import to end', async () => {
    const it = await millrace.get(`/imports/${id}`);
    return it.state !== 'running' && it;
  });
const run = async (feed) => ended((await millrace.post(`/feeds/${feed}/imports`)).body);
const assetOf = async (id) => (await millrace.get(`/assets?externalId=${id}`)).items[0];

const feeds = {
  vendor: { sources: ['vendor.jsonl'], folder: '{brand}', approval: 'auto', downloadsPerHost: 2 },
  manual: { sources: ['manual.jsonl'], schedule: '0 2 1 1 *' },
  nightly: { sources: ['nightly.jsonl'], schedule: '0 2 13 3,10 sun' },
  drop: { sources: [{ path: 'drop', watch: true, stableFor: '300ms' }] },
};
beforeAll(() => {
  mkdirSync(path.join(millrace.folder, 'drop'));
  return millrace.start({ config: { feeds, timeZone: 'europe/oslo' } });
});
afterAll(() => vendor.close());

test('an import is bounded, can be paused, outlives its worker, and its counts add up', async () => {
  write('vendor.jsonl', jsonLines([0, 1, 2, 3, 4].map((id) => record(id)).concat({ id: '=bad' })));
  for (const url of ['/0', '/1']) held.set(url, undefined);
  const started = (await millrace.post('/feeds/vendor/imports')).body;
  await millrace.until('two downloads', () => [...held.values()].every(Boolean));
  expect((await millrace.post('/feeds/vendor/imports')).status).toBe(409);
  expect((await millrace.post(`/imports/${started.id}/pause`)).body).toMatchObject({
    state: 'paused',
    counts: { created: 2 },
    progress: { changes: 5 },
  });

  // The vendor replaces the file, and the run keeps to the one it read.
  write('vendor.jsonl', '');
  await millrace.post(`/imports/${started.id}/resume`);
  await millrace.startedWorkflowOf(await millrace.get(`/imports/${started.id}`));
  await end(millrace.worker, 'SIGKILL');
  held.clear();
  millrace.worker = millrace.spawn(['worker']);

  const done = await ended(started);
  expect(done).toMatchObject({
    state: 'done',
    counts: { records: 6, created: 4, failed: 1, rejected: 1 },
  });
  expect((await millrace.get(`/batches/${done.id}`)).counts).toMatchObject({
    approved: 4,
    failed: 1,
  });
  expect((await assetOf(4)).path).toBe('/acme/4.txt');
  const report = (await millrace.cli(['imports', 'report', done.id])).stdout;
  expect(report).toMatch(/rejected,'=bad,.*line 6,it has no URL[^]*failed,3,.*line 4,.*404/);
  await millrace.workflowOf(done).result();
  await recordHistory('import', millrace.workflowOf(done));
  expect(await run('vendor')).toMatchObject({
    state: 'failed',
    error: expect.stringMatching(/is empty/),
  });
});

test('the next run downloads only what is new or had failed', async () => {
  broken.clear();
  downloads.length = 0;
  const untouched = await assetOf(0);
  const next = [
    record(0),
    record(1, { brand: 'Other' }),
    record(2, { hash: 'new', url: `${vendor.url}/2b` }),
    record(3),
  ];
  write('vendor.jsonl', jsonLines(next));
  const { stdout, code } = await millrace.cli(['import', 'vendor', '--wait']);
  expect([code, stdout]).toEqual([
    0,
    expect.stringContaining('4 records (1 created, 1 replaced, 1 updated, 1 unchanged)'),
  ]);
  expect(downloads.sort()).toEqual(['/2b', '/3']);
  expect(await assetOf(0)).toEqual(untouched);
  expect(await assetOf(1)).toMatchObject({
    version: 1,
    status: 'approved',
    live: { path: '/other/1.txt' },
  });
  expect(await assetOf(2)).toMatchObject({ version: 2, status: 'approved' });
});

test('delete is reversible, and purge frees only what nothing else uses', async () => {
  const twin = await millrace.upload('twin.txt', 'content of /0');
  const before = millrace.storedFiles().length;
  expect((await millrace.cli(['purge', '--feed', 'vendor'])).stdout).toContain('purge: 0 assets');
  await millrace.cli(['delete', '--feed', 'vendor']);
  await millrace.cli(['restore', '--folder', '/other']);
  expect((await millrace.cli(['purge', '--feed', 'vendor'])).stdout).toContain('purge: 4 assets');
  // Of five blobs, one is the twin's too.
  await millrace.until('storage to be freed', () => millrace.storedFiles().length === before - 4);
  expect(String(await millrace.get(`/assets/${twin.id}/original`))).toBe('content of /0');
  expect((await run('vendor')).counts).toMatchObject({ records: 4, unchanged: 4 });
});

test('a schedule fires as cron would: on either day, and on the night that has no two o’clock', async () => {
  const year = new Date().getUTCFullYear() + 1;
  const at = (date) => ({ seconds: Date.parse(`${year}-${date}`) / 1000 });
  const { workflowService, options } = millrace.temporal;
  const { startTime } = await millrace.until('the schedule', () =>
    workflowService.listScheduleMatchingTimes({
      namespace: options.namespace,
      scheduleId: `${millrace.queuePrefix}-feed-nightly`,
      startTime: at('02-01'),
      endTime: at('05-01'),
    }),
  );
  // One o'clock in UTC is two in winter, and three when the clocks have just gone forward.
  const march = Array.from({ length: 31 }, (_, day) => new Date(Date.UTC(year, 2, day + 1, 1)));
  expect(startTime.map(({ seconds }) => new Date(Number(seconds) * 1000))).toEqual(
    march.filter((day) => day.getUTCDate() === 13 || day.getUTCDay() === 0),
  );
});

test('a cancelled import is cancelled in Temporal too', async () => {
  write('nightly.jsonl', jsonLines([record('n')]));
  held.set('/n', undefined);
  const started = (await millrace.post('/feeds/nightly/imports')).body;
  await millrace.post(`/imports/${started.id}/cancel`);
  const workflow = await millrace.startedWorkflowOf(started);
  await workflow.result().catch(() => {});
  expect((await workflow.describe()).status.name).toBe('CANCELLED');
  await recordHistory('cancelled-import', workflow);
});

test('a schedule runs its feed, whose changes cannot get around review', async () => {
  const schedule = millrace.temporal.schedule.getHandle(`${millrace.queuePrefix}-feed-manual`);
  write('manual.jsonl', jsonLines([record('m')]));
  await schedule.trigger();
  const { action } = await millrace.until(
    'its run',
    async () => (await schedule.describe()).info.recentActions[0],
  );
  const fired = millrace.workflowOf(action.workflow);
  await fired.result();
  // The activity needs the time that it was due, to know an hour that the clocks repeat.
  const [{ input }] = (await fired.fetchHistory()).events.flatMap(
    (it) => it.activityTaskScheduledEventAttributes ?? [],
  );
  expect(Number(Buffer.from(input.payloads[1].data))).toBeGreaterThan(Date.now() - 600_000);
  const asset = await millrace.when(
    await millrace.until('the asset', () => assetOf('m')),
    'awaiting_approval',
  );
  await millrace.post(`/assets/${asset.id}/decision`, { decision: 'approve' });
  await ended({ id: asset.batchId });
  write('manual.jsonl', jsonLines([record('m', { campaign: 'New' })]));
  await run('manual');
  expect(await assetOf('m')).toMatchObject({
    status: 'awaiting_approval',
    live: { path: '/other/m.txt' },
  });

  await end(millrace.server, 'SIGTERM');
  millrace.configure({ feeds: { ...feeds, manual: { sources: ['manual.jsonl'] } } });
  millrace.spawn(['server']);
  await millrace.until('the schedule to go', () =>
    schedule.describe().then(
      () => false,
      () => true,
    ),
  );
});

test('a file dropped in a watched folder is taken once it is whole', async () => {
  write('drop/late.txt', '');
  write('drop/first.txt', 'first');
  await millrace.until('the first file', () => assetOf('first.txt'));
  expect(await assetOf('late.txt')).toBeUndefined();
  write('drop/late.txt', 'filled later');
  const asset = await millrace.when(
    await millrace.until('the late file', () => assetOf('late.txt')),
    'awaiting_approval',
  );
  expect(String(await millrace.get(`/assets/${asset.id}/original`))).toBe('filled later');
});
