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
const { PictureSearch } = load('../../dist/src/assets/search/pictures/picture-search.js');
const { createServer } = load('../../dist/src/http/server.js');
const { relayJournal } = load('../../dist/src/outlets/events/relay.js');
const { startDuePublications } = load('../../dist/src/outlets/publishing/start-due.js');
const { PermanentError } = load('../../dist/src/platform/errors.js');
const { ProcessPool } = load('../../dist/src/platform/isolation/process-pool.js');
const { readSettings } = load('../../dist/src/platform/settings.js');
const { applyRules } = load('../../dist/src/operations/jobs/apply-rules.js');
const { catchUpOnExamples } = load('../../dist/src/operations/jobs/catch-up.js');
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
  /** The run of each workflow that has been started, by its id. */
  runs = new Map();
  /** The pool whose process plans every import. */
  #planner;
  #longWork = [];

  /** Call at the top of a suite: it closes everything when the suite ends. */
  constructor() {
    afterAll(() => this.close());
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
    this.activities = createActivities(this.services);
    if (!env?.DATABASE_URL) await sql`pragma synchronous = off`.execute(this.services.catalog.db);
    this.pictures = new PictureSearch(this.services);
    const secrets = { adminToken: this.tokens.admin, webhookSecret: `whsec_${btoa(randomUUID())}` };
    this.app = await createServer({ ...this.services, secrets, pictures: this.pictures });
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
    if (this.#planner) await closeProcesses.call(this.#planner);
    await this.app?.close();
    await this.pictures?.close();
    await this.services?.close();
    this.app = this.pictures = this.services = this.#planner = undefined;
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
    const describe = async () => ({ status: { name: 'TERMINATED' } });
    const client = { workflow: { getHandle: () => ({ describe }) } };
    const temporal = { ready: async () => 'namespace', call: async (work) => work(client) };
    // The parts of the sweep that need more of Temporal fail, and the others run all the same.
    await new Sweep(this.services, temporal).run().catch(() => {});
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
    // A job may wait for a step that nothing here runs. It is then left for a later call.
    for (let idleRounds = 0, last; idleRounds < 3;) {
      const rows = await this.#outbox().execute();
      for (const { seq, workflowId, message } of rows) {
        await catalog.db.deleteFrom('outbox').where('seq', '=', seq).execute();
        if (message.kind === 'import' || message.kind === 'job') longWork.push(message);
        else await this.#deliver(workflowId, message).catch(ignoreFinalFailure);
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

  async #deliver(workflowId, { kind, run, signal }) {
    if (kind === 'publish') await this.activity('publish', run);
    if (kind === 'decide' && this.runs.has(workflowId))
      await this.activity('recordDecision', this.runs.get(workflowId), signal);
    if (kind !== 'start') return;
    this.runs.set(workflowId, run);
    const { steps = {} } = (await ingestOptions(this.services, run))?.args[0] ?? {};
    for (const name of STEP_NAMES) if (steps[name]) await this.activity(name, run);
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

/** The step has recorded such a failure, and its workflow would end. */
function ignoreFinalFailure(error) {
  if (!error.nonRetryable) throw error;
}
