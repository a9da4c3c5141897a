import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { runInThisContext } from 'node:vm';
import { afterAll } from '@jest/globals';
import { runSql } from './backends.ts';
import { load, node } from './build.ts';
import { scratchFolder } from './scratch.ts';
import { WorkflowsStandIn } from './workflows-stand-in.ts';

const { asyncLocalStorage } = load('@temporalio/activity');
const { sql } = load('kysely');
const { createActivities } = load('../../dist/activities/index.js');
const { openWorkerServices } = load('../../dist/activities/plumbing/worker-services.js');
const { announceExpiries } = load('../../dist/src/assets/release/expiring.js');
const { PictureSearch } = load('../../dist/src/assets/search/pictures/picture-search.js');
const { createServer } = load('../../dist/src/http/server.js');
const { relayJournal } = load('../../dist/src/outlets/events/relay.js');
const { channelsOf } = load('../../dist/src/outlets/notifications/channels.js');
const { sendDigests } = load('../../dist/src/outlets/notifications/digests.js');
const { PermanentError } = load('../../dist/src/platform/errors.js');
const { readSettings } = load('../../dist/src/platform/settings.js');
const { applyRules } = load('../../dist/src/operations/jobs/apply-rules.js');
const { catchUpOnExamples } = load('../../dist/src/operations/jobs/catch-up.js');
const { verify } = load('../../dist/src/operations/maintenance/verify.js');
const { planRules } = load('../../dist/src/operations/rules/plan.js');
const { readOwnFile } = load('../../dist/src/runtime/config/own-file.js');
const { openServices } = load('../../dist/src/runtime/services.js');
const { Sweep } = load('../../dist/src/runtime/temporal/sweep.js');

/** The `Date` that the build reads. Jest gives the tests another. */
const clock = runInThisContext('Date');
const realNow = clock.now;

/**
 * The API and the activities on a real catalog, in this process and with no Temporal. Nothing runs until
 * the test calls `settle`, so it can stop between any two steps.
 */
export class Library {
  folder = scratchFolder();
  tokens = { admin: randomUUID() };
  webhookSecret = `whsec_${btoa(randomUUID())}`;
  /** The readers of media, by their settings. Their processes are slow to start, so they outlast `close`. */
  #readers = new Map();
  #workflows;

  /**
   * Call at the top of a suite: it closes everything when the suite ends. With `retries`, a failed
   * attempt does not make `settle` throw, and a later call tries again once that is due.
   */
  constructor({ retries = false } = {}) {
    this.#workflows = new WorkflowsStandIn(this, retries);
    this.runs = this.#workflows.runs;
    afterAll(async () => {
      await this.close();
      await this.#workflows.close();
      await this.#closeReaders();
    });
  }

  /** Opens the library, or opens it again with another configuration. */
  async open(config = {}, env = this.env) {
    await this.close();
    this.env = env;
    this.config = config;
    const file = this.#write(config);
    // The AWS SDK reads its settings from the process.
    for (const [name, value] of Object.entries(env ?? {}))
      if (name.startsWith('AWS_')) node.env[name] = value;
    // No test here cuts the power, so neither catalog waits for the disk.
    if (env?.DATABASE_URL) await runSql(env.DATABASE_URL, withoutFsync(env.DATABASE_URL));
    const settings = readSettings({
      MILLRACE_DATA: path.join(this.folder, 'data'),
      MILLRACE_CONFIG: file,
      MILLRACE_LOG_LEVEL: 'error',
      ...env,
    });
    // A worker that is stopping hands an import or a job back after each transaction.
    const stopping = AbortSignal.abort();
    this.services = await openWorkerServices(await openServices('test', settings), stopping);
    this.#keepReader();
    this.activities = createActivities(this.services);
    if (!env?.DATABASE_URL) await sql`pragma synchronous = off`.execute(this.services.catalog.db);
    this.pictures = new PictureSearch(this.services);
    const secrets = { adminToken: this.tokens.admin, webhookSecret: this.webhookSecret };
    const temporal = temporalWhereAllAre('RUNNING');
    this.app = await createServer({ ...this.services, secrets, temporal, pictures: this.pictures });
  }

  #keepReader() {
    const key = JSON.stringify(this.services.config.media);
    if (!this.#readers.has(key)) this.#readers.set(key, this.services.media);
    this.services.media = { ...this.#readers.get(key), async close() {} };
  }

  async #closeReaders() {
    for (const reader of this.#readers.values()) await reader.close();
    this.#readers.clear();
  }

  #write(config, name = 'millrace.yaml') {
    const file = path.join(this.folder, name);
    const defaults = { tagging: { type: 'none' }, delivery: { access: 'public' } };
    writeFileSync(file, JSON.stringify({ ...defaults, ...config }));
    return file;
  }

  async plan(config, longestMs) {
    return planRules(this.services, await readOwnFile(this.#write(config, 'next.yaml')), longestMs);
  }

  /** Applies another file than the one that the library was opened with. The job has yet to run. */
  async apply(config, earlierPlan) {
    const file = await readOwnFile(this.#write(config, 'next.yaml'));
    const plan = earlierPlan ?? (await planRules(this.services, file));
    const catalog = this.services.catalog.as('admin');
    return { plan, ...(await applyRules({ ...this.services, catalog }, file, plan)) };
  }

  async catchUpOnExamples() {
    const { catalog, tagger } = this.services;
    await catchUpOnExamples(catalog, (await tagger.ready()).recipe);
    await this.settle();
  }

  async close() {
    // ExifTool's pool would start no process until the clock was back at the time of its last start.
    if (clock.now !== realNow) await this.#closeReaders();
    clock.now = realNow;
    this.#workflows.forgetLongWork();
    await this.app?.close();
    await this.pictures?.close();
    await this.services?.close();
    this.app = this.pictures = this.services = undefined;
  }

  /** The time as the library sees it, in milliseconds. */
  now() {
    return clock.now();
  }

  /** Puts the clock forward, until the library is closed. */
  passTime(ms) {
    const ahead = clock.now() - realNow() + ms;
    clock.now = () => realNow() + ahead;
  }

  async addUser(name, role, details = {}) {
    await this.post('admin', '/users', { name, role, ...details });
    this.tokens[name] = (await this.post('admin', '/tokens', { name })).body.token;
  }

  /** A request by a user, or with null by nobody. */
  async request(who, method, url, payload, headers) {
    const reply = await this.app.inject({
      method,
      url,
      payload: Buffer.isBuffer(payload) ? payload : payload && structuredClone(payload),
      headers: { ...(who && { authorization: `Bearer ${this.tokens[who]}` }), ...headers },
    });
    // Else the server would later try to cut off a refused request, whose socket is a mock.
    reply.raw.req.complete = true;
    const isJson = /json/.test(reply.headers['content-type']);
    return {
      status: reply.statusCode,
      headers: reply.headers,
      body: isJson ? reply.json() : reply.rawPayload,
    };
  }

  post(who, route, json) {
    return this.request(who, 'POST', `/api${route}`, json);
  }

  async get(route, who = 'admin') {
    return (await this.request(who, 'GET', `/api${route}`)).body;
  }

  view({ id }, who) {
    return this.get(`/assets/${id}`, who);
  }

  edit(who, { id }, set) {
    return this.request(who, 'PATCH', `/api/assets/${id}/metadata`, { set });
  }

  decide(who, { id }, decision = 'approve', comment = undefined) {
    return this.post(who, `/assets/${id}/decision`, { decision, comment });
  }

  /** Sends a file: as a new asset, or as a version of the asset `of`. */
  async send(who, name, bytes, { of, sidecar, ...fields } = {}) {
    const form = new FormData();
    for (const [field, value] of Object.entries(fields))
      form.append(field, typeof value === 'string' ? value : JSON.stringify(value));
    form.append('file', new Blob([await bytes]), name);
    if (sidecar) form.append('file', new Blob([sidecar]), `${name}.xmp`);
    const encoded = new Response(form);
    const headers = { 'content-type': encoded.headers.get('content-type') };
    const url = of ? `/api/assets/${of.id}/versions` : '/api/uploads';
    return this.request(who, 'POST', url, Buffer.from(await encoded.arrayBuffer()), headers);
  }

  /** Sends a file, and gives its asset once nothing is left to run. */
  async upload(who, name, bytes, fields) {
    const { status, body } = await this.send(who, name, bytes, fields);
    if (status !== 202) throw new Error(`The upload was refused: ${body.detail}`);
    return this.settled(body.assets?.[0] ?? body);
  }

  async approved(name, bytes, fields) {
    const asset = await this.upload('admin', name, bytes, fields);
    await this.decide('admin', asset);
    return this.settled(asset);
  }

  async settled(asset) {
    await this.settle();
    return this.view(asset);
  }

  /** Sends `decide` to the asset's workflow, as the Temporal CLI would. */
  async signal(asset, signal) {
    await this.activity('recordDecision', await this.#runOf(asset), signal);
    return this.settled(asset);
  }

  async #runOf(asset) {
    const { workflowId } = await this.view(asset);
    const waiting = await this.#workflows
      .outbox()
      .where('workflowId', '=', workflowId)
      .executeTakeFirst();
    return this.runs.get(workflowId) ?? waiting.message.run;
  }

  /** The messages that wait in the outbox to start an asset's workflow. */
  async starts({ id }) {
    const rows = await this.#workflows.outbox().execute();
    return rows.filter(({ message }) => message.kind === 'start' && message.run.assetId === id);
  }

  /** Loses the workflows that were about to start, and has the sweep look for them. */
  async loseWorkflows() {
    await this.services.catalog.db.deleteFrom('outbox').execute();
    this.passTime(2 * this.services.config.sweepEvery);
    // The parts of the sweep that need more of Temporal fail, and the others run all the same.
    await new Sweep(this.services, temporalWhereAllAre('TERMINATED')).run().catch(() => {});
  }

  /** What `millrace verify` finds, if no workflow is lost. */
  verify() {
    return verify(this.services, temporalWhereAllAre('RUNNING'), { quick: false });
  }

  /** Announces expiries and sends the digests that are due, as a server's loops would. */
  async notify() {
    const { services } = this;
    while (await announceExpiries(services));
    while (await relayJournal(services));
    for (const channel of channelsOf(services.config.notifications, services.log))
      await sendDigests(services, channel);
  }

  activity(name, ...input) {
    return this.attempt(1, name, ...input);
  }

  attempt(attempt, name, ...input) {
    const context = {
      info: { attempt, activityType: name },
      cancellationSignal: new AbortController().signal,
      heartbeat() {},
    };
    return asyncLocalStorage.run(context, () => this.activities[name](...input));
  }

  /** Does all the work that is due. */
  settle() {
    return this.#workflows.settle();
  }

  /** Settles, while one step finds storage broken and so fails for good. */
  async settleFailing(step) {
    const working = this.activities;
    const fail = () => Promise.reject(new PermanentError('Storage is broken'));
    const blobs = new Proxy({}, { get: () => fail });
    this.activities = { ...working, [step]: createActivities({ ...this.services, blobs })[step] };
    await this.settle().finally(() => (this.activities = working));
  }

  /** Gives a feed, whose source is the file, these records. Returns its import when that has ended. */
  async import(feed, file, records) {
    writeFileSync(file, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
    const { body } = await this.post('admin', `/feeds/${feed}/imports`, {});
    await this.settle();
    return this.get(`/imports/${body.id}`);
  }
}

function withoutFsync(url) {
  return `alter database ${new URL(url).pathname.slice(1)} set synchronous_commit = off`;
}

function temporalWhereAllAre(status) {
  const describe = async () => ({ status: { name: status } });
  const client = { workflow: { getHandle: () => ({ describe }) } };
  return { ready: async () => 'namespace', call: async (work) => work(client) };
}
