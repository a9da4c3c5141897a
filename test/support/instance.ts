import { execFile, fork } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll } from '@jest/globals';
import { Client, Connection } from '@temporalio/client';
import { Webhook } from 'standardwebhooks';
import { installedFile } from '../../src/platform/installation.ts';
import { findFreePort } from '../../src/platform/ports.ts';
import { beforeRemoval, scratchFolder } from './scratch.ts';
import { until } from './until.ts';

export const PROGRAM = installedFile('bin/millrace.js');
const FOREIGN_SETTING = /^(MILLRACE_(?!CACHE)|TEMPORAL_|DATABASE_URL|AWS_)/;

/** A Millrace made of real processes, on task queues of its own, driven as a user would. */
export class Instance {
  token = randomUUID();
  secret = `whsec_${randomBytes(32).toString('base64')}`;
  queuePrefix = randomUUID();
  folder = scratchFolder();
  data = path.join(this.folder, 'data');
  #children = [];
  #connection;

  /** Call at the top of a test file: it stops its processes when the file ends. */
  constructor() {
    afterAll(() => this.stop());
    beforeRemoval.push(() => this.stop());
  }

  async start({ config = {}, env = {}, roles = ['server', 'worker'] } = {}) {
    const port = await findFreePort();
    this.url = `http://127.0.0.1:${port}`;
    this.env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([n]) => !FOREIGN_SETTING.test(n))),
      MILLRACE_DATA: this.data,
      MILLRACE_PORT: String(port),
      MILLRACE_TEMPORAL_PORT: process.env.TEST_TEMPORAL_PORT,
      MILLRACE_ADMIN_TOKEN: this.token,
      MILLRACE_WEBHOOK_SECRET: this.secret,
      ...env,
    };
    this.configure(config);
    for (const role of roles) this[role] = this.spawn([role]);
    if (roles.length > 0) await this.whenListening();
    return this;
  }

  /** For processes started from now on. */
  configure(config) {
    const defaults = {
      tagging: { type: 'none' },
      fetch: { allowHosts: ['127.0.0.1'] },
      // Tests share one Temporal, which may be emulated, and then takes seconds to hear a heartbeat.
      heartbeatTimeout: '8s',
    };
    const whole = { queuePrefix: this.queuePrefix, ...defaults, ...config };
    writeFileSync(path.join(this.folder, 'millrace.yaml'), JSON.stringify(whole));
  }

  spawn(args, { script = PROGRAM, env = {} } = {}) {
    const options = { cwd: this.folder, env: { ...this.env, ...env }, execArgv: [], silent: true };
    const child = Object.assign(fork(script, args, options), { output: '' });
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (it) => (child.output += it));
    this.#children.push(child);
    return child;
  }

  whenListening() {
    return this.until('the server', () => fetch(`${this.url}/health`));
  }

  /** As `until`, with what the processes printed if it gives up. */
  async until(what, check) {
    try {
      return await until(what, check);
    } catch (error) {
      error.message += `\n${this.#children.map(({ output }) => output.slice(-3000)).join('\n')}`;
      throw error;
    }
  }

  async stop() {
    await this.#connection?.close();
    await Promise.all(this.#children.map((child) => end(child, 'SIGTERM')));
  }

  get temporal() {
    this.#connection ??= Connection.lazy({
      address: `127.0.0.1:${this.env.MILLRACE_TEMPORAL_PORT}`,
    });
    return new Client({ connection: this.#connection, namespace: this.env.TEMPORAL_NAMESPACE });
  }

  /** Points processes started from now on at a Temporal namespace with nothing in it. */
  async useEmptyTemporal() {
    const namespace = randomUUID();
    await this.temporal.workflowService.registerNamespace({
      namespace,
      workflowExecutionRetentionPeriod: { seconds: 86_400 },
    });
    this.env.TEMPORAL_NAMESPACE = namespace;
  }

  workflowOf(asset) {
    return this.temporal.workflow.getHandle(asset.workflowId);
  }

  /** Waits until the asset's workflow exists, and gives its handle. */
  async startedWorkflowOf(asset) {
    await this.until('the workflow to start', () => this.workflowOf(asset).describe());
    return this.workflowOf(asset);
  }

  async request(method, route, { json, body, headers, token = this.token } = {}) {
    const response = await fetch(this.url + route, {
      method,
      body: json === undefined ? body : JSON.stringify(json),
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(json !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const isJson = /^application\/(problem\+)?json/.test(response.headers.get('content-type'));
    return {
      status: response.status,
      headers: response.headers,
      body: isJson ? JSON.parse(bytes) : bytes,
    };
  }

  async get(route) {
    return (await this.request('GET', `/api${route}`)).body;
  }

  post(route, json, token) {
    return this.request('POST', `/api${route}`, { json, token });
  }

  /** Adds a user, and gives their token. */
  async addUser(name, details) {
    await this.post('/users', { name, ...details });
    return (await this.post('/tokens', { name })).body.token;
  }

  /** `files` maps names to bytes; `fields` go before them. */
  send(files, fields = {}, headers = {}, route = '/api/uploads') {
    const body = new FormData();
    for (const [name, value] of Object.entries(fields)) {
      body.append(name, typeof value === 'string' ? value : JSON.stringify(value));
    }
    for (const [name, bytes] of Object.entries(files)) body.append('file', new Blob([bytes]), name);
    return this.request('POST', route, { body, headers });
  }

  async upload(name, bytes, fields) {
    const { status, body } = await this.send({ [name]: await bytes }, fields);
    if (status !== 202) throw new Error(`The upload was refused: ${body.detail}`);
    return body.assets[0];
  }

  webhook(data, { id = randomUUID(), sentAt = new Date(), secret = this.secret, body } = {}) {
    body ??= JSON.stringify({ type: 'asset.uploaded', data });
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(sentAt.getTime() / 1000)),
      'webhook-signature': new Webhook(secret).sign(id, sentAt, body),
    };
    return this.request('POST', '/webhooks/upload', { body, headers, token: null });
  }

  async announce(data) {
    return (await this.webhook(data)).body.assets[0];
  }

  /** Waits until the asset has a status, or passes a check, and gives it as it then is. */
  when({ id }, wanted) {
    return this.until(`asset ${id} to be ${wanted}`, async () => {
      const asset = await this.get(`/assets/${id}`);
      return (typeof wanted === 'string' ? asset.status === wanted : wanted(asset)) && asset;
    });
  }

  cli(args, env = {}) {
    const options = { cwd: this.folder, env: { ...this.env, ...env } };
    return new Promise((resolve) => {
      execFile(process.execPath, [PROGRAM, ...args], options, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
    });
  }

  storedFiles() {
    const folder = path.join(this.data, 'blobs');
    const entries = existsSync(folder)
      ? readdirSync(folder, { recursive: true, withFileTypes: true })
      : [];
    return entries
      .filter((entry) => entry.isFile())
      .map(({ name }) => name)
      .sort();
  }
}

export async function end(child, signal) {
  if (child.kill(signal)) await once(child, 'exit');
}

export function stepOf(asset, name) {
  return asset.steps.find((step) => step.name === name);
}

/** Each activity in a workflow's history, with the attempt that finished it. */
export async function activitiesOf(workflow) {
  const { events } = await workflow.fetchHistory();
  const started = events.flatMap((event) => event.activityTaskStartedEventAttributes ?? []);
  return events
    .filter((event) => event.activityTaskScheduledEventAttributes)
    .map(({ eventId, activityTaskScheduledEventAttributes: scheduled }) => {
      const start = started.find(({ scheduledEventId }) => scheduledEventId.equals(eventId));
      return { name: scheduled.activityType.name, attempt: start?.attempt, scheduled, start };
    });
}
