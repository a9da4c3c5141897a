import { renameSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { colourTagging } from '../../support/colour-tagging.ts';
import { startFileServer } from '../../support/file-server.ts';
import { recordHistory } from '../../support/histories.ts';
import { activitiesOf, Instance, stepOf } from '../../support/instance.ts';
import { picture } from '../../support/pictures.ts';
import { chat, chatError, startVisionService } from '../../support/vision-service.ts';

const millrace = new Instance();
const { taxonomy, tagging } = colourTagging();
const photo = await picture({ color: 'green' });
/** By path: the statuses to answer with before the photo, or `hang`. */
const script = new Map();
const files = await startFileServer((request, response) => {
  const status = script.get(request.url)?.shift() ?? 200;
  if (status !== 'hang') response.writeHead(status).end(photo);
});

const describer = await startVisionService([chat('Something green.')]);

function announce(name, statuses) {
  script.set(`/${name}.jpg`, statuses);
  return millrace.announce({ url: `${files.url}/${name}.jpg` });
}

beforeAll(() =>
  millrace.start({
    config: {
      taxonomy,
      tagging: { model: `${tagging.model}-later`, retryAfter: '100ms' },
      describe: { url: describer.url, model: 'seer', retryAfter: '100ms' },
      steps: {
        fetch: { retries: 1, delay: '10ms' },
        move: { retries: 0 },
        describe: { delay: '10ms', unreachableFor: '100ms' },
      },
      sweepEvery: '1s',
    },
  }),
);
afterAll(() => Promise.all([files.close(), describer.close()]));

test('each class of error gets its own budget', async () => {
  const [passing, persistent, outage, permanent] = await Promise.all([
    announce('passing', [500]),
    announce('persistent', [500, 500, 500]),
    announce('outage', [503, 503, 503]),
    announce('permanent', [404, 404]),
  ]);
  const fetchOf = async (asset, status) => stepOf(await millrace.when(asset, status), 'fetch');
  expect(await fetchOf(passing, 'awaiting_approval')).toMatchObject({ attempts: 2, error: null });
  expect(await fetchOf(persistent, 'failed')).toMatchObject({ attempts: 2, state: 'failed' });
  expect(await fetchOf(outage, 'awaiting_approval')).toMatchObject({ attempts: 4 });
  expect(await fetchOf(permanent, 'failed')).toMatchObject({ attempts: 1 });
  expect((await millrace.get(`/assets/${permanent.id}`)).error).toMatch(/^fetch failed: .*404/);
  await expect(millrace.workflowOf(permanent).result()).rejects.toThrow('execution failed');
  await recordHistory('failed', millrace.workflowOf(permanent));
});

test('retry resumes at the step that failed', async () => {
  const sent = await millrace.when(await announce('retried', []), 'awaiting_approval');
  expect((await millrace.post(`/assets/${sent.id}/retry`)).status).toBe(409);

  // While its bytes are gone from storage, the move fails.
  const stored = millrace
    .storedFiles()
    .map((key) => `${millrace.data}/blobs/${key.slice(0, 2)}/${key}`);
  for (const file of stored) renameSync(file, `${file}.away`);
  await millrace.post(`/assets/${sent.id}/reprocess`, { steps: ['move'] });
  const failed = await millrace.when(sent, 'failed');
  for (const file of stored) renameSync(`${file}.away`, file);
  expect(failed.error).toMatch(/^move failed: .*missing from storage/);
  expect((await millrace.get('/assets?failedStep=move')).items).toMatchObject([{ id: failed.id }]);

  expect((await millrace.cli(['retry', '--failed-step', 'move'])).code).toBe(0);
  const asset = await millrace.when(failed, 'awaiting_approval');
  expect(asset.error).toBeNull();
  expect(stepOf(asset, 'fetch')).toEqual(stepOf(failed, 'fetch'));
  expect((await activitiesOf(millrace.workflowOf(asset)))[0].name).toBe('move');
});

test('an asset deleted in mid-flight ends its workflow quietly, and resumes if restored', async () => {
  const sent = await announce('deleted', ['hang']);
  await millrace.until('the download to begin', () => script.get('/deleted.jpg').length === 0);
  await millrace.request('DELETE', `/api/assets/${sent.id}`);
  expect(await millrace.workflowOf(sent).result()).toBe('deleted');
  await recordHistory('deleted', millrace.workflowOf(sent));
  expect((await millrace.request('GET', `/api/assets/${sent.id}`)).status).toBe(404);

  await millrace.post(`/assets/${sent.id}/restore`);
  await millrace.when(sent, 'awaiting_approval');
});

test('cancelling in Temporal cancels the asset, and terminating only replaces the run', async () => {
  const sent = await Promise.all([announce('cancelled', []), announce('terminated', [])]);
  const [cancelled, terminated] = await Promise.all(
    sent.map((asset) => millrace.when(asset, 'awaiting_approval')),
  );
  await millrace.workflowOf(cancelled).cancel();
  await millrace.workflowOf(terminated).terminate();

  await millrace.when(cancelled, 'cancelled');
  const revived = await millrace.when(terminated, (it) => it.workflowId !== terminated.workflowId);
  expect(revived.status).toBe('awaiting_approval');
  const workflow = await millrace.startedWorkflowOf(revived);
  await workflow.signal('decide', { decision: 'approve', approver: 'reviewer' });
  expect(await workflow.result()).toBe('approved');
  await expect(millrace.workflowOf(cancelled).result()).rejects.toThrow(/cancel/i);
  await recordHistory('cancelled', millrace.workflowOf(cancelled));
  expect(stepOf(await millrace.get(`/assets/${revived.id}`), 'enrich').attempts).toBe(1);
});

test('without its model an asset goes on, and is tagged when the model arrives', async () => {
  const untagged = await millrace.when(await announce('green-things', []), 'awaiting_approval');
  expect(untagged).toMatchObject({ tags: [], warnings: [expect.stringMatching(/Not tagged yet/)] });
  expect(stepOf(untagged, 'tag').state).toBe('skipped');
  await millrace.post(`/assets/${untagged.id}/decision`, { decision: 'approve' });

  renameSync(tagging.model, `${tagging.model}-later`);
  const asset = await millrace.when(untagged, (it) =>
    it.steps.slice(0, -1).every(({ state }) => state === 'done'),
  );
  expect(asset).toMatchObject({ status: 'approved', terms: ['Colours > Green'], warnings: [] });
  expect(asset.decisions).toHaveLength(1);
});

test('while the describing model is down an asset goes on, and gets alt text later', async () => {
  describer.answerWith(chatError(503, 'Down'));
  const sent = await millrace.announce({
    url: `${files.url}/lawn.jpg`,
    metadata: { title: 'Lawn' },
  });
  const waiting = await millrace.when(sent, 'awaiting_approval');
  expect(waiting.warnings).toContainEqual(expect.stringMatching(/No alt text yet/));
  expect((await millrace.cli(['doctor'])).stdout).toMatch(/warn +describe .*503/);

  describer.answerWith(chat('A lawn.'));
  const asset = await millrace.when(sent, (it) => stepOf(it, 'describe').state === 'done');
  expect(asset.metadata.altText).toBe('A lawn.');
});
