import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { runInThisContext } from 'node:vm';
import { afterAll } from '@jest/globals';
import { runSql } from './backends.ts';
import { scratchFolder } from './scratch.ts';

// Some of the server's dependencies require ES modules, which Jest cannot do. So Node loads the build.
const node = runInThisContext('process');
const load = node.getBuiltinModule('module').createRequire(import.meta.url);
const { asyncLocalStorage } = load('@temporalio/activity');
const { sql } = load('kysely');
const { createActivities } = load('../../dist/activities/index.js');
const { openWorkerServices } = load('../../dist/activities/plumbing/worker-services.js');
const { applyDueReleaseDates } = load('../../dist/src/assets/life-cycle/due-dates.js');
const { announceExpiries } = load('../../dist/src/assets/release/expiring.js');
const { PictureSearch } = load('../../dist/src/assets/search/pictures/picture-search.js');
const { createServer } = load('../../dist/src/http/server.js');
const { relayJournal } = load('../../dist/src/outlets/events/relay.js');
const { channelsOf } = load('../../dist/src/outlets/notifications/channels.js');
const { sendDigests } = load('../../dist/src/outlets/notifications/digests.js');
const { startDuePublications } = load('../../dist/src/outlets/publishing/start-due.js');
const { PermanentError } = load('../../dist/src/platform/errors.js');
const { ProcessPool } = load('../../dist/src/platform/isolation/process-pool.js');
const { readSettings } = load('../../dist/src/platform/settings.js');
const { applyRules } = load('../../dist/src/operations/jobs/apply-rules.js');
const { catchUpOnExamples } = load('../../dist/src/operations/jobs/catch-up.js');
const { verify } = load('../../dist/src/operations/maintenance/verify.js');
const { planRules } = load('../../dist/src/operations/rules/plan.js');
const { readOwnFile } = load('../../dist/src/runtime/config/own-file.js');
const { openServices } = load('../../dist/src/runtime/services.js');
const { ingestOptions } = load('../../dist/src/runtime/temporal/start-options.js');
const { Sweep } = load('../../dist/src/runtime/temporal/sweep.js');
const { STEP_NAMES } = load('../../dist/workflows/contract.js');

/** The `Date` that the build reads. Jest gives the tests another. */
const clock = runInThisContext('Date');
const realNow = clock.now;

const closeProcesses = ProcessPool.prototype.close;
const callProcess = ProcessPool.prototype.call;

/**
 * The API and the activities on a real catalog, in this process and with no Temporal. Nothing runs until
 * the test calls `settle`, so it can stop between any two steps.
 */
export class Library {
  folder = scratchFolder();
  tokens = { admin: randomUUID() };
  webhookSecret = `whsec_${btoa(randomUUID())}`;
  /** The run of each workflow that has been started, by its id. */
  runs = new Map();
  /** The pool whose process plans every import. */
  #planner;
  /** The readers of media, by their settings. Their processes are slow to start, so they outlast `close`. */
  #readers = new Map();
  #longWork = [];
  /** The workflows that wait for a retry or a callback, by their id. */
  #waiting = new Map();
  #retries;

  /**
   * Call at the top of a suite: it closes everything when the suite ends. With `retries`, a failed
   * attempt does not make `settle` throw, and a later call tries again once that is due.
   */
  constructor({ retries = false } = {}) {
    this.#retries = retries;
    afterAll(async () => {
      await this.close();
      if (this.#planner) await closeProcesses.call(this.#planner);
      for (const reader of this.#readers.values()) await reader.close();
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
    clock.now = realNow;
    this.#longWork = [];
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
  async send(who, name, bytes, { of, ...fields } = {}) {
    const form = new FormData();
    for (const [field, value] of Object.entries(fields))
      form.append(field, typeof value === 'string' ? value : JSON.stringify(value));
    form.append('file', new Blob([await bytes]), name);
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
    const waiting = await this.#outbox().where('workflowId', '=', workflowId).executeTakeFirst();
    return this.runs.get(workflowId) ?? waiting.message.run;
  }

  #outbox() {
    return this.services.catalog.db.selectFrom('outbox').selectAll().orderBy('seq');
  }

  /** The messages that wait in the outbox to start an asset's workflow. */
  async starts({ id }) {
    const rows = await this.#outbox().execute();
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

  /** Does all the work that is due, as the loops and the workflows would. */
  async settle() {
    const { catalog } = this.services;
    let longWork = this.#longWork.splice(0);
    for (const [workflowId, { dueAt }] of [...this.#waiting])
      if (dueAt <= this.now()) await this.#resume(workflowId);
    // A job may wait for a step that nothing here runs. It is then left for a later call.
    for (let idleRounds = 0, last; idleRounds < 3;) {
      const rows = await this.#outbox().execute();
      for (const { seq, workflowId, message } of rows) {
        await catalog.db.deleteFrom('outbox').where('seq', '=', seq).execute();
        if (message.kind === 'import' || message.kind === 'job') longWork.push(message);
        else if (message.kind === 'calledBack') await this.#resume(workflowId);
        else await this.#run(workflowId, message, 1);
      }
      const turns = [];
      for (const message of longWork) turns.push(await this.#takeTurn(message));
      longWork = longWork.filter((_, index) => !turns[index].hasStopped);
      const more = [
        await applyDueReleaseDates(this.services),
        await relayJournal(this.services),
        await startDuePublications(this.services),
      ];
      const isBusy = rows.length > 0 || more.some(Boolean);
      if (!isBusy && turns.length === 0) break;
      const cursors = await catalog.db
        .selectFrom('imports')
        .select('cursor')
        .where('state', '=', 'running')
        .execute();
      const progress = JSON.stringify([turns, cursors]);
      idleRounds = isBusy || progress !== last ? 0 : idleRounds + 1;
      last = progress;
    }
    this.#longWork.push(...longWork);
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

  async #run(workflowId, message, attempt) {
    const waitMs = await this.#deliver(workflowId, message, attempt).catch((error) => {
      if (this.#retries && error.nextRetryDelay) return error.nextRetryDelay;
      // The step has recorded a final failure, and its workflow would end.
      if (!error.nonRetryable) throw error;
    });
    if (waitMs) this.#waiting.set(workflowId, { message, attempt, dueAt: this.now() + waitMs });
  }

  async #resume(workflowId) {
    const waiting = this.#waiting.get(workflowId);
    this.#waiting.delete(workflowId);
    if (waiting) await this.#run(workflowId, waiting.message, waiting.attempt + 1);
  }

  /** If a step waits for a callback, this gives the longest that it may wait. */
  async #deliver(workflowId, { kind, run, signal }, attempt) {
    const call = (...input) => this.attempt(attempt, ...input);
    if (kind === 'publish') while ((await call('publish', run)) === 'more');
    if (kind === 'decide' && this.runs.has(workflowId))
      await call('recordDecision', this.runs.get(workflowId), signal);
    if (kind !== 'start') return;
    this.runs.set(workflowId, run);
    const input = (await ingestOptions(this.services, run))?.args[0];
    const { steps = {}, optionalSteps = {}, customSteps = [] } = input ?? {};
    for (const name of STEP_NAMES) {
      const added = steps[name] && (await call(name, run))?.added;
      if (added) steps[added] ??= optionalSteps[added];
      for (const custom of customSteps.filter(({ after }) => after === name)) {
        const { waitMs } = await call('customStep', run, custom.name, 0);
        if (waitMs) return waitMs;
      }
    }
  }

  async #takeTurn({ kind, run }) {
    if (kind === 'job') return this.activity('advanceJob', run);
    await this.#plan(run);
    return this.activity('advanceImport', run);
  }

  /** Starting the planner's process takes far longer than a small plan, so one is kept for all. */
  async #plan(run) {
    const kept = (pool) => (this.#planner ??= pool);
    Object.assign(ProcessPool.prototype, {
      call(...input) {
        return callProcess.apply(kept(this), input);
      },
      async close() {},
    });
    await this.activity('planImport', run).finally(() =>
      Object.assign(ProcessPool.prototype, { call: callProcess, close: closeProcesses }),
    );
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
