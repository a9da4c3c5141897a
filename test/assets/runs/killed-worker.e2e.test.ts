import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { installedFile } from '../../../src/platform/installation.ts';
import { colourTagging } from '../../support/colour-tagging.ts';
import { startFileServer } from '../../support/file-server.ts';
import { activitiesOf, end, Instance, stepOf } from '../../support/instance.ts';
import { picture } from '../../support/pictures.ts';

const STEPS = ['fetch', 'move', 'enrich', 'check', 'tag', 'cutout', 'mapTaxonomy', 'approve'];
const script = installedFile('test/support/stalling-worker.js');
const millrace = new Instance();

test('a worker is killed inside each step in turn, and no finished step runs again', async () => {
  const photo = await picture({ color: 'red' });
  let downloads = 0;
  const files = await startFileServer((_, response) => response.end((downloads++, photo)));
  const service = await startFileServer((_, response) => response.end('{}'));
  const customSteps = {
    check: { after: 'enrich', module: 'check.mjs' },
    cutout: { after: 'tag', url: service.url, secret: millrace.secret },
  };
  writeFileSync(path.join(millrace.folder, 'check.mjs'), 'export default () => {};');
  const config = { ...colourTagging(), customSteps, heartbeatTimeout: '7s' };
  await millrace.start({ config, roles: ['server'] });
  const sent = await millrace.announce({ url: `${files.url}/red.jpg` });

  const workers = [];
  const finishedAt = {};
  for (const [index, step] of STEPS.entries()) {
    const worker = millrace.spawn([step], { script });
    workers.push(worker.pid);
    await once(worker, 'message');
    await end(worker, 'SIGKILL');
    const { steps } = await millrace.get(`/assets/${sent.id}`);
    const done = steps.filter(({ state }) => state === 'done');
    expect(done.map(({ name }) => name)).toEqual(STEPS.slice(0, index));
    for (const step of done) finishedAt[step.name] ??= step.finishedAt;
  }
  workers.push(millrace.spawn(['worker']).pid);
  await millrace.when(sent, 'awaiting_approval');
  await millrace.post(`/assets/${sent.id}/decision`, { decision: 'approve' });
  expect(await millrace.workflowOf(sent).result()).toBe('approved');
  await Promise.all([files.close(), service.close()]);

  // Each step was scheduled once, lost once with its worker, and finished by the very next one.
  const activities = await activitiesOf(millrace.workflowOf(sent));
  const types = STEPS.map((step) => (step in customSteps ? 'customStep' : step));
  expect(activities.map(({ name }) => name)).toEqual([...types, 'recordDecision']);
  for (const [index, { attempt, start, scheduled }] of activities.slice(0, -1).entries()) {
    expect(attempt).toBe(2);
    expect(start.lastFailure.message).toMatch(/heartbeat timeout/i);
    expect(start.identity).toMatch(new RegExp(`^${workers[index + 1]}@`));
    expect(Number(scheduled.heartbeatTimeout.seconds)).toBe(7);
    expect(Number(scheduled.retryPolicy.initialInterval.seconds)).toBe(0);
  }

  const asset = await millrace.get(`/assets/${sent.id}`);
  expect(asset).toMatchObject({ workflowId: sent.workflowId, terms: ['Colours > Red'] });
  for (const [name, at] of Object.entries(finishedAt)) {
    // The lost attempt of a step that is one transaction leaves nothing in the catalog.
    const attempts = name === 'mapTaxonomy' ? 1 : 2;
    expect(stepOf(asset, name)).toMatchObject({ attempts, finishedAt: at });
  }
  expect(downloads).toBe(2);
});
