import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { jsonLines } from '../../support/feeds.ts';
import { startFileServer } from '../../support/file-server.ts';
import { Instance } from '../../support/instance.ts';

const millrace = new Instance();
const RECORDS = 30;
let source = (response) => response.writeHead(404).end();
const vendor = await startFileServer(({ url }, response) =>
  url === '/feed.jsonl' ? source(response) : response.end(url),
);
const records = (count) =>
  jsonLines(Array.from({ length: count }, (_, id) => ({ id, url: `${vendor.url}/${id}.txt` })));

beforeAll(() => {
  mkdirSync(path.join(millrace.folder, 'drop'));
  const feeds = {
    remote: { sources: [`${vendor.url}/feed.jsonl`] },
    local: { sources: ['local.jsonl'] },
    drop: { sources: [{ path: 'drop', watch: true, stableFor: '300ms' }] },
  };
  return millrace.start({
    config: { feeds, steps: { fetch: { retries: 1, delay: '20ms' } }, sweepEvery: '1s' },
  });
});
afterAll(() => vendor.close());

async function start(feed, options) {
  const started = (await millrace.post(`/feeds/${feed}/imports`, options)).body;
  return { id: started.id, workflow: await millrace.startedWorkflowOf(started) };
}

test('a failed import is Failed in Temporal, with the cause', async () => {
  const { id, workflow } = await start('remote');
  const failure = await workflow.result().catch((error) => error.cause.cause);
  expect(failure).toMatchObject({ type: 'PermanentError', message: expect.stringMatching(/404/) });
  expect(await millrace.get(`/imports/${id}`)).toMatchObject({
    state: 'failed',
    error: expect.stringMatching(/404/),
  });
});

test('an unreachable source is waited for, beyond the count of retries, and the result has the counts', async () => {
  let outages = 7;
  source = (response) => (outages-- > 0 ? response.writeHead(503).end() : response.end(records(1)));
  const { id, workflow } = await start('remote');
  expect(await workflow.result()).toMatchObject({
    state: 'done',
    counts: { records: 1, created: 1 },
  });
  expect((await millrace.get(`/imports/${id}`)).error).toBeNull();
});

test('a pause interrupts the reading of a feed, and the workflow says that it is paused', async () => {
  let reading;
  source = (response) => (reading = response).write(records(1));
  const { id, workflow } = await start('remote');
  await millrace.until('the request', () => reading);
  await millrace.post(`/imports/${id}/pause`);
  expect(await workflow.result()).toMatchObject({ state: 'paused' });
  await millrace.until('the request to end', () => reading.closed);
});

test('a held import gives its state, and what it would do', async () => {
  const write = (count) => writeFileSync(path.join(millrace.folder, 'local.jsonl'), records(count));
  write(RECORDS);
  await (await start('local', { limit: 1 })).workflow.result();
  write(2);
  expect(await (await start('local')).workflow.result()).toMatchObject({
    state: 'held',
    counts: { records: 2 },
  });
});

test('a watched folder has one workflow, which is started again if it is terminated', async () => {
  const watcher = await millrace.startedWorkflowOf({
    workflowId: `${millrace.queuePrefix}-watch-drop`,
  });
  await watcher.terminate();
  // The terminated one's activity goes on until a heartbeat, so an import alone proves nothing.
  await millrace.until(
    'another watcher',
    async () => (await watcher.describe()).status.name === 'RUNNING',
  );
  writeFileSync(path.join(millrace.folder, 'drop/note.txt'), 'dropped');
  await millrace.until(
    'the import',
    async () => (await millrace.get('/assets?feed=drop')).total === 1,
  );
  expect((await watcher.describe()).status.name).toBe('RUNNING');
});
