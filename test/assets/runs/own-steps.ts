import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll } from '@jest/globals';
import { verifyWebhook } from '../../../src/index.ts';
import { installedFile } from '../../../src/platform/installation.ts';
import { startFileServer } from '../../support/file-server.ts';

export const secret = 'whsec_c3RlcHM=';
export const post = (url, json) => fetch(url, { method: 'POST', body: JSON.stringify(json) });

/** The requests for each asset, by its name. A test decides the answer by `answers`. */
export const [requests, answers] = [{}, {}];
export const service = await startFileServer(async (request, response) => {
  if (request.method === 'GET') return response.end('<html><title>Sign in</title>');
  const message = verifyWebhook(secret, await text(request), request.headers);
  (requests[message.asset.id] ??= []).push(message);
  const [status, body] = (await answers[message.asset.name]?.(message)) ?? [202];
  response.writeHead(status).end(body && JSON.stringify(body));
});
afterAll(() => service.close());

const MODULE = `
  import { writeFileSync } from 'node:fs';
  import { defineStep } from 'millrace';
  export default defineStep(({ asset, files }) => {
    writeFileSync(files.original, 'overwritten');
    const { fault } = asset.metadata;
    if (fault === 'crash') process.exit(3);
    while (fault === 'loop');
    for (const kept = []; fault === 'leak'; ) kept.push(Buffer.alloc(2 ** 24, 1));
    return asset.metadata.credit ? { renditions: { note: { data: Buffer.from('a note') } } } : { reject: 'No credit.' };
  });`;

const only = (step) => ({ metadata: { step } });

/** Settings with a step of each kind. An asset's `step` field chooses among them, and the example service listens on `port`. */
export function withOwnSteps(millrace, port = 1) {
  const remote = { url: service.url, secret, delay: '20ms', retries: 1 };
  writeFileSync(path.join(millrace.folder, 'own.mjs'), MODULE);
  return {
    customSteps: {
      watermark: {
        after: 'quality',
        when: only('examples'),
        url: `http://127.0.0.1:${port}`,
        secret,
      },
      quality: {
        after: 'enrich',
        when: only('examples'),
        module: installedFile('examples/steps/quality-check.js'),
      },
      own: {
        after: 'move',
        when: only('own'),
        module: 'own.mjs',
        retries: 0,
        memory: '200MB',
      },
      brief: { after: 'move', when: only('brief'), module: 'own.mjs', retries: 0, timeout: '4s' },
      remote: { after: 'mapTaxonomy', when: only('remote'), ...remote },
      hasty: { after: 'tag', when: only('hasty'), ...remote, deadline: '2s', urlsLast: '1ms' },
      notify: { after: 'publish', when: only('notify'), ...remote },
    },
    approval: [{ when: { metadata: { risk: 'high' } }, approvers: 2 }, { auto: true }],
    publish: { site: { type: 'folder', path: 'site', renditions: ['watermarked'] } },
  };
}

export function sendingTo(millrace) {
  const send = (name, metadata, bytes = name) => millrace.upload(name, bytes, { metadata });
  const requestFor = (asset, count = 1) =>
    millrace.until('a request', () => requests[asset.id]?.[count - 1]);
  const waitingAt = (name) => async () =>
    (await millrace.get('/queue')).steps.find((it) => it.name === name).waiting;
  return { send, requestFor, waitingAt };
}
