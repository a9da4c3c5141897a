import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { defaultPayloadConverter } from '@temporalio/common';
import Database from 'better-sqlite3';
import { startFileServer } from '../../support/file-server.ts';
import { activitiesOf, Instance, stepOf } from '../../support/instance.ts';
import { picture } from '../../support/pictures.ts';

// What the Temporal Web UI shows of an asset must be true. These read it from where the UI does.

const millrace = new Instance();
const photo = await picture();
let lookupStatus = 200;
const others = await startFileServer(({ url }, response) => {
  if (url.startsWith('/products/'))
    return response.writeHead(lookupStatus).end(lookupStatus === 200 ? '{}' : '');
  if (url === '/photo.jpg') return response.end(photo);
  response.writeHead(Number(url.slice(1, 4))).end();
});

beforeAll(() =>
  millrace.start({
    config: {
      lookup: { url: `${others.url}/products/{sku}`, fields: { brand: 'maker' } },
      steps: {
        fetch: { delay: '1h', unreachableFor: '3h' },
        lookup: { unreachableFor: '1ms', delay: '5ms' },
        approve: { retries: 2, delay: '10ms' },
      },
      publish: { site: { type: 'folder', path: './public' } },
      sweepEvery: '1s',
    },
  }),
);
afterAll(() => others.close());

const waiting = async (name) =>
  millrace.when(
    await millrace.upload(name, photo, { metadata: { sku: name } }),
    'awaiting_approval',
  );
const failureOf = async (asset) =>
  (await millrace.startedWorkflowOf(asset)).result().catch((error) => error.cause.cause);
const detailsOf = async (workflow) =>
  (await workflow.query('__temporal_workflow_metadata')).currentDetails;
const statusAttribute = async (asset) =>
  (await millrace.workflowOf(asset).describe()).searchAttributes.AssetStatus[0];

async function reset(asset, pick) {
  const { events } = await millrace.workflowOf(asset).fetchHistory();
  await millrace.temporal.workflowService.resetWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId: asset.workflowId },
    workflowTaskFinishEventId: events[pick]((event) => event.workflowTaskCompletedEventAttributes)
      .eventId,
    requestId: randomUUID(),
  });
  return millrace.workflowOf(asset);
}

test('a failure has its kind, its budget, its cause and its stack', async () => {
  const [gone, busy] = await Promise.all(
    ['404', '503'].map((code) => millrace.announce({ url: `${others.url}/${code}.jpg` })),
  );
  const failure = await failureOf(gone);
  expect(failure).toMatchObject({
    type: 'PermanentError',
    message: expect.stringMatching(/404.*trying again cannot help/),
  });
  expect(failure.cause.stack).toMatch(/http-failures\.js/);
  expect(millrace.worker.output).toMatch(/"type":"PermanentError".*"stack":".*http-failures\.js/);

  const workflow = await millrace.startedWorkflowOf(busy);
  const pending = await millrace.until(
    'the first attempt',
    async () => (await workflow.describe()).raw.pendingActivities[0].lastFailure,
  );
  expect(pending.applicationFailureInfo.type).toBe('ServiceUnreachable');
  expect(pending.message).toMatch(/unreachable for \w+ of at most 3h; the next attempt is in 1h/);
  const { events } = await workflow.fetchHistory();
  const { summary } = events.find(
    (event) => event.activityTaskScheduledEventAttributes,
  ).userMetadata;
  expect(defaultPayloadConverter.fromPayload(summary)).toMatch(/up to 6 attempts/);
});

test('a fault in `approve` spends a budget, and ends on the asset', async () => {
  const catalog = new Database(`${millrace.data}/catalog.db`);
  catalog.exec(`create trigger fault before update of stages on versions
    when new.name = 'fault.jpg' begin select raise(abort, 'a planted fault'); end`);
  const asset = await millrace.when(await millrace.upload('fault.jpg', photo), 'failed');
  catalog.exec('drop trigger fault').close();
  expect(asset.error).toBe('approve failed: a planted fault');
  expect(await failureOf(asset)).toMatchObject({
    type: 'UnexpectedError',
    message: expect.stringMatching(/attempt 3 of 3/),
  });

  await millrace.post(`/assets/${asset.id}/retry`);
  await millrace.when(asset, 'awaiting_approval');
});

test('a failed reprocess leaves the attribute at approved, and a reset resumes it', async () => {
  const first = await waiting('reprocessed.jpg');
  await millrace.post(`/assets/${first.id}/decision`, { decision: 'approve' });
  await millrace.workflowOf(first).result();
  lookupStatus = 503;
  await millrace.post(`/assets/${first.id}/reprocess`, { steps: ['lookup'] });
  const failed = await millrace.when(first, ({ error }) => error);
  await failureOf(failed);
  expect([failed.status, await statusAttribute(failed)]).toEqual(['approved', 'approved']);

  lookupStatus = 200;
  expect(await (await reset(failed, 'find')).result()).toBe('superseded');
  await millrace.when(first, (it) => stepOf(it, 'lookup').state === 'done' && it.error === null);
});

test.each([['find'], ['findLast']])(
  'a reset of a failed workflow (%s task) resumes the asset, once',
  async (pick) => {
    lookupStatus = 503;
    const failed = await millrace.when(
      await millrace.upload(`${pick}.jpg`, photo, { metadata: { sku: pick } }),
      'failed',
    );
    await failureOf(failed);
    expect(await statusAttribute(failed)).toBe('failed');
    lookupStatus = 200;

    const workflow = await reset(failed, pick);
    expect(await workflow.result()).toBe('superseded');
    const resumed = await millrace.when(failed, 'awaiting_approval');
    expect(await detailsOf(workflow)).toContain(resumed.workflowId);
    expect(stepOf(resumed, 'enrich').attempts).toBe(1);

    const again = await reset(failed, 'find');
    await again.result();
    expect(await detailsOf(again)).toMatch(/resumed nothing, because a later run/);
  },
);

test('a reset of failed publishing tries it again', async () => {
  const asset = await waiting('blocked.jpg');
  const file = `${millrace.folder}/public${asset.path}`;
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, "someone else's file");
  await millrace.post(`/assets/${asset.id}/decision`, { decision: 'approve' });
  const publishing = { workflowId: `publish-site_${asset.id}_run1` };
  expect((await failureOf(publishing)).message).toMatch(/trying again cannot help/);

  rmSync(file);
  await (await reset(publishing, 'find')).result();
  expect(readFileSync(file)).toEqual(photo);
});

test('a signal that is ignored is in the details and the audit trail, with the reason', async () => {
  const asset = await waiting('ignored.jpg');
  const workflow = millrace.workflowOf(asset);
  await millrace.until('the workflow to wait too', async () =>
    (await detailsOf(workflow)).includes('Waiting for approval'),
  );
  await workflow.signal('decide', { decision: 'approve' });
  const entry = await millrace.until('the audit trail', async () =>
    (await millrace.get(`/assets/${asset.id}/audit`)).items.find(
      ({ type }) => type === 'signal_ignored',
    ),
  );
  expect(entry.summary).toBe('it names no "approver"');
  expect(await detailsOf(workflow)).toMatch(
    /Waiting for approval[^]*ignored, because it names no "approver"/,
  );
});

test("an asset's workflow and its publishing link to each other", async () => {
  const asset = await waiting('linked.jpg');
  await millrace.post(`/assets/${asset.id}/decision`, { decision: 'approve' });
  async function follow(workflowId) {
    const details = await (
      await millrace.temporal.workflow.getHandle(workflowId).describe()
    ).staticDetails();
    const query = new URL(/\]\((.*?)\)/.exec(details)[1]).searchParams.get('query');
    return millrace.until('the list', async () => {
      for await (const found of millrace.temporal.workflow.list({ query })) return found.workflowId;
    });
  }
  const publishing = await follow(asset.workflowId);
  expect(publishing).toMatch(/^publish-site_/);
  expect(await follow(publishing)).toBe(asset.workflowId);
});

test('a step that can be slow waits in a task queue of its own', async () => {
  const asset = await millrace.when(
    await millrace.announce({ url: `${others.url}/photo.jpg` }),
    'awaiting_approval',
  );
  const queues = (await activitiesOf(millrace.workflowOf(asset))).map(
    ({ scheduled }) => scheduled.taskQueue.name,
  );
  // There is no tagger, so `tag` needs no activity.
  expect(queues.map((name) => name.split('-').at(-1))).toEqual([
    'fetching',
    'moving',
    'images',
    'lookups',
    'workflows',
    'workflows',
  ]);
  expect(stepOf(asset, 'tag').state).toBe('skipped');
});

test('a waiting asset whose workflow is deleted, and so is in no list, gets another', async () => {
  const asset = await waiting('deleted.jpg');
  // The download that got a 503 above is still running, and must not hide the loss.
  expect((await millrace.get('/assets?status=processing')).total).toBeGreaterThan(0);
  await millrace.temporal.workflowService.deleteWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId: asset.workflowId },
  });
  const revived = await millrace.when(asset, ({ workflowId }) => workflowId !== asset.workflowId);
  expect(revived.status).toBe('awaiting_approval');
});
