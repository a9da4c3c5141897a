import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from '@jest/globals';
import { obtainTemporal } from '../../../src/runtime/temporal/embedded/obtain.ts';
import { recordHistory } from '../../support/histories.ts';
import { Instance } from '../../support/instance.ts';

const millrace = new Instance();
const approval = [
  { when: { name: 'auto*' }, auto: true },
  { when: { name: 'pair*' }, approvers: 2 },
];
beforeAll(() => millrace.start({ config: { approval }, roles: ['server'] }));

const waiting = async (name) =>
  millrace.when(await millrace.upload(name, name), 'awaiting_approval');
const decide = (asset, body, token) => millrace.post(`/assets/${asset.id}/decision`, body, token);

test('early decisions are kept, by API and by signal, until a worker gets there', async () => {
  const byApi = await millrace.upload('auto-but-rejected.txt', 'one');
  const bySignal = await millrace.upload('early.txt', 'two');
  expect((await decide(byApi, { decision: 'reject' })).status).toBe(202);
  expect((await decide(byApi, { decision: 'approve' })).status).toBe(409);
  const workflow = await millrace.startedWorkflowOf(bySignal);
  await workflow.signal('decide', { decision: 'approve', approver: 'first' });
  await workflow.signal('decide', { decision: 'approve', approver: 'second' });

  millrace.spawn(['worker']);
  expect((await millrace.when(byApi, 'rejected')).live).toBeNull();
  expect(await workflow.result()).toBe('approved');
  await recordHistory('decided-early', workflow);
});

test('malformed signals are ignored, and one from the Temporal CLI counts as unverified', async () => {
  const asset = await waiting('signalled.txt');
  const workflow = millrace.workflowOf(asset);
  await millrace.until(
    'the workflow to wait too',
    async () => (await workflow.query('progress')).status === 'awaiting_approval',
  );
  for (const payload of [
    null,
    'approve',
    [],
    { decision: 'approve' },
    { decision: 1, approver: {} },
  ]) {
    await workflow.signal('decide', payload);
  }
  await workflow.signal('decide');
  await millrace.temporal.workflowService.signalWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId: asset.workflowId },
    signalName: 'decide',
    input: {
      payloads: [{ metadata: { encoding: Buffer.from('json/plain') }, data: Buffer.from('{') }],
    },
  });
  expect((await workflow.query('progress')).status).toBe('awaiting_approval');

  await promisify(execFile)(await obtainTemporal(), [
    ...['workflow', 'signal', '--address', `127.0.0.1:${process.env.TEST_TEMPORAL_PORT}`],
    ...['--workflow-id', asset.workflowId, '--name', 'decide'],
    ...['--input', '{"decision":"reject","approver":"admin","comment":"Blurred"}'],
  ]);
  expect(await workflow.result()).toBe('rejected');
  await recordHistory('malformed-signals', workflow);
  expect((await millrace.get(`/assets/${asset.id}`)).decisions).toMatchObject([
    { decision: 'reject', approver: 'admin', comment: 'Blurred', route: 'signal', verified: false },
  ]);
});

test('of decisions that race, exactly one is accepted, and it is the one that stands', async () => {
  const asset = await waiting('raced.txt');
  expect((await decide(asset, { decision: 'approve', version: 2 })).status).toBe(409);
  const choices = ['approve', 'reject', 'reject', 'approve'];
  const replies = await Promise.all(choices.map((decision) => decide(asset, { decision })));
  expect(replies.map(({ status }) => status).sort()).toEqual([202, 409, 409, 409]);
  const winner = replies.find(({ status }) => status === 202).body;
  expect(await millrace.workflowOf(asset).result()).toBe(winner.status);
  expect((await millrace.get(`/assets/${asset.id}`)).decisions).toEqual(winner.decisions);
});

test('a rule can approve by itself', async () => {
  const asset = await millrace.when(await millrace.upload('auto.txt', 'three'), 'approved');
  expect(asset.decisions).toMatchObject([{ route: 'rule' }]);
});

test('a rule can ask for distinct approvers, and then a signal needs a proof', async () => {
  const asset = await waiting('pair.txt');
  const workflow = millrace.workflowOf(asset);
  await workflow.signal('decide', { decision: 'approve', approver: 'one name' });
  await workflow.signal('decide', JSON.parse((await millrace.cli(['proof', asset.id])).stdout));
  await millrace.until('both signals to be recorded', async () => {
    const { events } = await workflow.fetchHistory();
    // With no tagger, the steps take four activities.
    return events.filter((event) => event.activityTaskCompletedEventAttributes).length === 4 + 2;
  });
  expect((await millrace.get(`/assets/${asset.id}`)).status).toBe('awaiting_approval');

  await recordHistory('half-approved', workflow);

  await millrace.cli(['user', 'add', 'legal', '--role', 'approver']);
  const token = (await millrace.cli(['token', 'create', 'legal'])).stdout.trim();
  expect((await millrace.post(`/assets/${asset.id}/cancel`, undefined, token)).status).toBe(403);
  await millrace.cli(['approve', asset.id, '-m', 'Cleared'], { MILLRACE_TOKEN: token });
  expect(await workflow.result()).toBe('approved');
  expect((await millrace.get(`/assets/${asset.id}`)).decisions).toMatchObject([
    { approver: 'admin', verified: true, route: 'signal' },
    { approver: 'legal', verified: true, route: 'cli', comment: 'Cleared' },
  ]);

  await millrace.cli(['token', 'revoke', 'legal']);
  expect((await millrace.request('GET', '/api/assets', { token })).status).toBe(401);
});
