import { readFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { installedFile } from '../../../src/platform/installation.ts';
import { findFreePort } from '../../../src/platform/ports.ts';
import { onEachSetUp } from '../../support/backends.ts';
import { recordHistory } from '../../support/histories.ts';
import { activitiesOf, end, Instance, stepOf } from '../../support/instance.ts';
import { picture, scene } from '../../support/pictures.ts';
import { tagsIn } from '../../support/tags.ts';
import { answers, post, requests, secret, sendingTo, withOwnSteps } from './own-steps.ts';

onEachSetUp((environment) => {
  const millrace = new Instance();
  const { send, requestFor, waitingAt } = sendingTo(millrace);
  let config;
  beforeAll(async () => {
    const port = await findFreePort();
    config = withOwnSteps(millrace, port);
    await millrace.start({ config, env: await environment() });
    const script = installedFile('examples/steps/watermark-service.js');
    const example = millrace.spawn([], {
      script,
      env: { STEP_SECRET: secret, PORT: String(port) },
    });
    await millrace.until('the example', () => example.output.includes('Listening'));
  });

  test('the examples reject a poor photo, and publish a good one with a watermark and its rights', async () => {
    const metadata = { step: 'examples', copyright: '© Studio\n-all=', title: 'Private' };
    const good = await send('good.jpg', metadata, scene().jpeg().toBuffer());
    const blurred = await send('blurred.jpg', metadata, scene().blur(6).jpeg().toBuffer());
    const rejected = await millrace.when(blurred, 'rejected');
    expect(rejected.decisions).toMatchObject([
      { approver: 'quality', route: 'step', comment: 'It is blurred.' },
    ]);
    expect(stepOf(rejected, 'watermark').state).toBe('skipped');

    const asset = await millrace.when(good, (it) => stepOf(it, 'publish').state === 'done');
    expect(asset.steps.map(({ name }) => name).join(' ')).toBe(
      'move own brief enrich quality watermark tag hasty mapTaxonomy remote approve publish notify',
    );
    expect(asset.renditions).toContainEqual(
      expect.objectContaining({ name: 'watermarked', width: 900 }),
    );
    const published = readFileSync(
      path.join(millrace.folder, 'site', `${asset.path}.watermarked.jpg`),
    );
    expect(tagsIn(published)).toEqual({ Rights: metadata.copyright });
    const labels = (await activitiesOf(millrace.workflowOf(good))).map(({ name }) => name);
    expect(labels.filter((name) => name === 'customStep')).toHaveLength(6);
  });

  test('long work calls back after a restart and an edit, and the rules see its result', async () => {
    const sent = await send('long.jpg', { step: 'remote' }, picture());
    const { files, callbackUrl } = await requestFor(sent);
    expect(Buffer.from(await (await fetch(files.original)).arrayBuffer())).toEqual(await picture());
    await millrace.until('the wait', waitingAt('remote'));
    await end(millrace.worker, 'SIGKILL');
    millrace.worker = millrace.spawn(['worker']);
    const edit = { json: { set: { title: 'Edited' } } };
    const edited = (await millrace.request('PATCH', `/api/assets/${sent.id}/metadata`, edit)).body;
    await millrace.until('the wait to go on', waitingAt('remote'));

    const result = {
      metadata: { risk: 'high', title: 'Lost' },
      tags: ['kayak'],
      warnings: ['Late.'],
    };
    expect((await post(callbackUrl, result)).status).toBe(202);
    expect((await post(callbackUrl, { reject: 'Repeated.' })).status).toBeLessThan(500);
    expect(await millrace.when(sent, 'awaiting_approval')).toMatchObject({
      approvalsNeeded: 2,
      metadata: { risk: 'high', title: 'Edited' },
      tags: [{ label: 'kayak', source: 'remote' }],
      terms: [expect.stringMatching(/Kayak$/)],
      warnings: ['Late.'],
    });
    expect(requests[sent.id]).toHaveLength(1);
    expect([(await fetch(files.preview)).status, (await post(callbackUrl, {})).status]).toEqual([
      404, 410,
    ]);
    await recordHistory('called-back', millrace.workflowOf(edited));
  });

  test('a service that does not call back by its deadline fails the step', async () => {
    const late = await send('late.txt', { step: 'hasty' });
    expect((await fetch((await requestFor(late)).files.original)).status).toBe(404);
    expect((await millrace.when(late, 'failed')).error).toMatch(/hasty.*`deadline`/);
  });

  test('a step after publishing runs then, and again when it is chosen for reprocessing', async () => {
    answers['notify.txt'] = ({ asset }) => [
      200,
      { metadata: { saw: stepOf(asset, 'publish').state, calls: requests[asset.id].length } },
    ];
    const sent = await send('notify.txt', { step: 'notify' });
    expect((await millrace.when(sent, (it) => it.metadata.calls === 1)).metadata.saw).toBe('done');
    expect((await millrace.cli(['reprocess', sent.id, '--steps', 'nothing'])).stderr).toMatch(
      /Choose from.*notify/,
    );
    await millrace.cli(['reprocess', sent.id, '--steps', 'notify']);
    expect((await millrace.when(sent, (it) => it.metadata.calls === 2)).status).toBe('approved');
  });

  test('renaming a step while an asset waits at it strands nothing, and skips nothing', async () => {
    delete answers['renamed.txt'];
    const sent = await send('renamed.txt', { step: 'remote' });
    await requestFor(sent);
    await millrace.until('the wait', waitingAt('remote'));
    await Promise.all([end(millrace.worker, 'SIGTERM'), end(millrace.server, 'SIGTERM')]);
    const { remote, ...others } = config.customSteps;
    millrace.configure({
      ...config,
      customSteps: { ...others, renamed: { ...remote, queue: 'gpu' } },
    });
    answers['renamed.txt'] = ({ step }) => [200, { metadata: { by: step } }];
    for (const role of [
      ['server'],
      ['worker', '--queues', 'workflows,images,tagging,steps'],
      ['worker', '--queues', 'gpu'],
    ])
      millrace.spawn(role);
    const asset = await millrace.when(sent, 'approved');
    expect([asset.metadata.by, stepOf(asset, 'remote')]).toEqual(['renamed', undefined]);
  });
});
