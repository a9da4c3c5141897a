import { cpSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { findFreePort } from '../../../src/platform/ports.ts';
import { startFileServer } from '../../support/file-server.ts';
import { end, Instance, stepOf } from '../../support/instance.ts';

const millrace = new Instance();
const database = path.join(millrace.data, 'temporal');
const earlier = path.join(millrace.folder, 'earlier');

async function startDev() {
  const dev = millrace.spawn(['dev']);
  await millrace.until('the welcome', () => dev.output.includes('Ctrl-C stops everything'));
  return dev;
}

async function waiting(name) {
  return millrace.when(await millrace.upload(name, name), 'awaiting_approval');
}

function untilWaiting(count) {
  const query = 'ExecutionStatus = "Running" AND AssetStatus = "awaiting_approval"';
  return millrace.until(
    `${count} workflows to wait`,
    async () => (await millrace.temporal.workflow.count(query)).count === count,
  );
}

/** A frozen server writes nothing, so the copy is what a power cut at this moment would leave. */
function copyDatabase() {
  const pid = Number(readFileSync(path.join(database, 'temporal.pid'), 'utf8'));
  process.kill(pid, 'SIGSTOP');
  cpSync(database, earlier, { recursive: true });
  process.kill(pid, 'SIGCONT');
}

test("losing the embedded server's last commits loses no asset, decision or callback", async () => {
  let callbackUrl;
  const service = await startFileServer(async (request, response) => {
    ({ callbackUrl } = await json(request));
    response.writeHead(202).end();
  });
  const customSteps = {
    slow: {
      after: 'enrich',
      when: { name: 'slow.txt' },
      url: service.url,
      secret: millrace.secret,
    },
  };
  const env = { MILLRACE_TEMPORAL_PORT: String(await findFreePort(1000)) };
  await millrace.start({ env, config: { sweepEvery: '1s', customSteps }, roles: [] });
  const first = await startDev();
  const [approved, rejected] = [await waiting('approved.txt'), await waiting('rejected.txt')];
  await untilWaiting(2);
  const slow = await millrace.upload('slow.txt', 'slow.txt');
  await millrace.until('the wait for a callback', async () => {
    const { events } = await millrace.workflowOf(slow).fetchHistory();
    return events.some((event) => event.timerStartedEventAttributes);
  });
  // After a start, only the workflows that Temporal lists are repaired, and its lists lag.
  await millrace.until(
    'Temporal to list it',
    async () => (await millrace.temporal.workflow.count(`AssetId = '${slow.id}'`)).count === 1,
  );
  await service.close();
  copyDatabase();

  // Temporal will forget two decisions, a callback and two workflows, so its count of those waiting is right.
  await millrace.post(`/assets/${approved.id}/decision`, { decision: 'approve' });
  await millrace.post(`/assets/${rejected.id}/decision`, {
    decision: 'reject',
    comment: 'Blurred',
  });
  await Promise.all([approved, rejected].map((asset) => millrace.workflowOf(asset).result()));
  const reply = { method: 'POST', headers: { 'content-type': 'application/json' } };
  await fetch(callbackUrl, { ...reply, body: '{"reject": "Too dark."}' });
  await millrace.workflowOf(slow).result();
  const forgotten = [await waiting('one.txt'), await waiting('two.txt')];
  await end(first, 'SIGTERM');
  rmSync(database, { recursive: true });
  cpSync(earlier, database, { recursive: true });

  await startDev();
  for (const [asset, status] of [
    [approved, 'approved'],
    [rejected, 'rejected'],
    [slow, 'rejected'],
  ]) {
    const result = await millrace.until('the verdict', () => millrace.workflowOf(asset).result());
    expect(result).toBe(status);
    expect(await millrace.get(`/assets/${asset.id}`)).toMatchObject({ status });
  }
  for (const asset of forgotten) {
    const revived = await millrace.when(asset, ({ workflowId }) => workflowId !== asset.workflowId);
    expect(revived.status).toBe('awaiting_approval');
    expect(stepOf(revived, 'enrich')).toEqual(stepOf(asset, 'enrich'));
  }
  await untilWaiting(2);
});
