import { createHmac } from 'node:crypto';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { json, text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { HTTP } from 'cloudevents';
import { Webhook } from 'standardwebhooks';
import { findFreePort } from '../../src/platform/ports.ts';
import { startFileServer } from '../support/file-server.ts';
import { end, Instance, stepOf } from '../support/instance.ts';
import { startMailbox } from '../support/mailbox.ts';
import { picture } from '../support/pictures.ts';

const millrace = new Instance();
const secret = 'whsec_c2hhcmVkIHdpdGggdGhlIHJlY2VpdmVy';
const [attempts, received, slack] = [[], { '/crm': [], '/picky': [], '/shop': [] }, []];
const down = new Set(['/crm', '/picky', '/files']);

const others = await startFileServer(async (request, response) => {
  const route = `/${request.url.split('/')[1]}`;
  if (route === '/silent') return;
  if (route === '/slack') return response.end(String(slack.push((await json(request)).text)));
  if (route === '/files') return response.writeHead(down.has(route) ? 403 : 200).end(request.url);
  const body = await text(request);
  new Webhook(secret).verify(body, request.headers);
  const event = HTTP.toEvent({ headers: request.headers, body });
  event.validate();
  attempts.push(event.id);
  if (!down.has(route)) received[route].push(event);
  response.writeHead(down.has(route) ? 500 : 204).end();
});
const { smtp, mail } = await startMailbox();
const metricsPort = await findFreePort();

beforeAll(() =>
  millrace.start({
    roles: ['server'],
    config: {
      delivery: { access: 'signed', secret },
      health: { warn: 1, critical: 2 },
      events: {
        silent: { url: `${others.url}/silent`, secret, timeout: '3s' },
        crm: { url: `${others.url}/crm`, secret, delay: '100ms', retries: 100 },
        shop: { url: `${others.url}/shop`, secret, metadata: { channel: 'web' } },
        picky: {
          url: `${others.url}/picky`,
          secret,
          retries: 0,
          types: 'asset.rejected',
          metadata: { brand: 'North' },
          rename: { 'asset.rejected': 'dam.no' },
        },
      },
      notifications: {
        smtp,
        slack: `${others.url}/slack`,
        operators: 'ops@example.com',
        approvers: 'review@example.com',
        escalateTo: 'lead@example.com',
        digestEvery: '1h',
        remindAfter: '1s',
        escalateAfter: '2s',
      },
    },
  }),
);
afterAll(() => others.close());

const health = (wanted, check) =>
  millrace.until(`health to be ${wanted}`, async () => {
    const { status, checks } = (await millrace.request('GET', '/health')).body;
    return (
      status === wanted && (!check || checks.find(({ name }) => name === check).status === wanted)
    );
  });
const mailTo = (address, subject) =>
  millrace.until(`mail to ${address}`, () =>
    mail.find((it) => it.to.text === address && subject.test(it.subject)),
  );

test('health reaches each level, while the probes stay well', async () => {
  await health('critical', 'workers');
  millrace.worker = millrace.spawn(['worker'], {
    env: { MILLRACE_METRICS_PORT: String(metricsPort) },
  });
  await health('ok');
  await millrace.cli(['pause']);
  await millrace.until('the worker to pause', () => millrace.worker.output.includes('Paused'));
  const sent = [];
  for (const brand of ['North', 'South'])
    sent.push(await millrace.upload(`${brand}.txt`, brand, { metadata: { brand } }));
  await health('warn', 'backlog');
  sent.push(await millrace.upload('third.txt', 'third'));
  await health('critical', 'backlog');
  expect((await millrace.request('GET', '/health', { token: null })).body).toEqual({
    status: 'critical',
  });
  for (const probe of ['live', 'ready'])
    expect((await millrace.request('GET', `/health/${probe}`)).status).toBe(200);
  expect(await millrace.get('/queue')).toMatchObject({
    paused: true,
    queued: 3,
    active: 0,
    oldest: expect.any(String),
  });

  await millrace.cli(['resume']);
  for (const asset of sent) await millrace.when(asset, 'awaiting_approval');
  await health('ok');
  expect(await millrace.get('/queue')).toMatchObject({ queued: 0, waiting: 3, finished: 3 });
  expect(String((await millrace.request('GET', '/metrics')).body)).toContain(
    'millrace_assets{step="approve",state="waiting"} 3',
  );
  expect((await millrace.request('GET', '/metrics', { token: null })).status).toBe(401);
  expect(await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text()).toContain(
    'temporal_activity',
  );
});

test('approvers are told, reminded and escalated past', async () => {
  await mailTo('review@example.com', /^Waiting/);
  await mailTo('review@example.com', /^Still waiting/);
  expect((await mailTo('lead@example.com', /^Overdue/)).text).toMatch(
    /\/other\/\w+\.txt\nhttp.*\/assets\//,
  );
});

test('a receiver that fails and recovers gets every event, beside one that never answers', async () => {
  await millrace.cli(['reject', '--all', '-m', 'Blurred']);
  down.delete('/crm');
  const { items, next } = await millrace.until('the journal', async () => {
    const page = await millrace.get('/events');
    return page.items.length === 9 && page;
  });
  const ids = (events) => events.map(({ id }) => id).sort();
  await millrace.until('every event', () => received['/crm'].length === 9);
  expect(ids(received['/crm'])).toEqual(ids(items));
  expect(new Set(attempts).size).toBe(9);
  expect(attempts.length).toBeGreaterThan(9);
  expect(items.at(-1)).toMatchObject({
    type: 'asset.rejected',
    data: { actor: 'admin', comment: 'Blurred' },
  });
  expect(await millrace.get(`/events?cursor=${next}`)).toEqual({ items: [], next });

  const given = await millrace.until('a delivery to be given up', async () => {
    return (await millrace.get('/events/undelivered')).items.find(
      (it) => it.subscription === 'picky',
    );
  });
  expect(given).toMatchObject({ nextAttemptAt: null, error: expect.stringContaining('500') });
  down.delete('/picky');
  await millrace.cli(['events', 'resend', given.id, '--subscription', 'picky']);
  await millrace.until('the event', () => received['/picky'].length > 0);
  expect(received['/picky']).toMatchObject([
    { id: given.id, type: 'dam.no', data: { name: 'North.txt' } },
  ]);

  await millrace.cli(['reopen', given.subject]);
  await millrace.when({ id: given.subject }, 'awaiting_approval');
});

test('failures make one alert, stay text in it, and are retried by their cause', async () => {
  const names = ['<!channel> <b>.txt', 'b.txt', 'c.txt'];
  const sent = await Promise.all(
    names.map((name, index) =>
      millrace.announce({ url: `${others.url}/files/${index}?key=secret`, name }),
    ),
  );
  // With the server away, all three have failed by the time that it looks.
  await end(millrace.server, 'SIGTERM');
  await millrace.until(
    'three failures',
    () => millrace.worker.output.match(/fetch failed/g)?.length === 3,
  );
  millrace.spawn(['server']);
  await millrace.whenListening();

  const alert = await mailTo('ops@example.com', /^Failed/);
  expect(alert).toMatchObject({
    html: false,
    text: expect.stringMatching(/, at fetch: .*403[^]*\/assets\//),
  });
  const message = await millrace.until('Slack', () => slack.find((it) => it.startsWith('Failed')));
  expect(message).not.toContain('<');
  expect(alert.text + message + millrace.worker.output).not.toContain('secret');

  const { items } = await millrace.get('/failures');
  expect(items).toMatchObject([{ step: 'fetch', assets: 3 }]);
  down.delete('/files');
  await millrace.cli(['retry', '--cause', items[0].cause]);
  for (const asset of sent)
    expect(stepOf(await millrace.when(asset, 'awaiting_approval'), 'fetch').attempts).toBe(2);
  expect(mail.filter(({ subject }) => subject.startsWith('Failed'))).toHaveLength(1);
});

test('an uploader hears the decision, a signed URL serves it, and a subscriber hears of its takedown', async () => {
  const name = 'studio@example.com';
  await millrace.post('/users', { name, role: 'contributor' });
  const headers = {
    authorization: `Bearer ${(await millrace.post('/tokens', { name })).body.token}`,
  };
  const sent = await millrace.send(
    { 'shop.jpg': await picture() },
    { metadata: { channel: 'web' } },
    headers,
  );
  const { id } = await millrace.when(sent.body.assets[0], 'awaiting_approval');
  await millrace.post(`/assets/${id}/decision`, { decision: 'approve', comment: 'Lovely' });

  const url = `/media/${id}?width=64`;
  const signature = createHmac('sha256', secret).update(url).digest('base64url');
  const statusOf = async (route) => (await millrace.request('GET', route, { token: null })).status;
  expect(await statusOf(`${url}&signature=${signature}`)).toBe(200);
  expect(await statusOf(url)).toBe(403);
  expect(await statusOf(`/media/${id}?width=128&signature=${signature}`)).toBe(403);

  await millrace.send(
    { 'shop.txt': 'next' },
    { metadata: { channel: 'print' } },
    headers,
    `/api/assets/${id}/versions`,
  );
  await millrace.post(`/assets/${id}/withdraw`);
  await millrace.until('the takedown', () =>
    received['/shop'].some(({ type }) => type === 'asset.withdrawn'),
  );
  expect((await mailTo(name, /./)).text).toContain('Lovely');
});

test('without storage, health is critical and the server is not ready, but it is alive', async () => {
  const blobs = path.join(millrace.data, 'blobs');
  renameSync(blobs, `${blobs}.away`);
  writeFileSync(blobs, '');
  await health('critical', 'storage');
  expect((await millrace.request('GET', '/health/ready')).status).toBe(503);
  expect((await millrace.request('GET', '/health/live')).status).toBe(200);
  rmSync(blobs);
  renameSync(`${blobs}.away`, blobs);
  expect((await millrace.request('GET', '/health/ready')).status).toBe(200);
});
