import { execSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import Database from 'better-sqlite3';
import { describeWithBoth, newDatabase, sharedBackends } from '../../support/backends.ts';
import { end, Instance, stepOf } from '../../support/instance.ts';
import { picture } from '../../support/pictures.ts';

// One installation, followed from a backup into Postgres and S3, and through a backup of that.

const millrace = new Instance();
const photo = await picture({ width: 400 });
const assets = {};

async function stopAll() {
  await Promise.all([end(millrace.server, 'SIGTERM'), end(millrace.worker, 'SIGTERM')]);
}

/** Starts beside an empty Temporal, and checks that an asset that was waiting can still be signalled. */
async function resumeAndApprove(waiting) {
  const before = waiting.workflowId;
  await millrace.useEmptyTemporal();
  [millrace.server, millrace.worker] = [millrace.spawn(['server']), millrace.spawn(['worker'])];
  const asset = await millrace.when(waiting, ({ workflowId }) => workflowId !== before);
  const workflow = await millrace.startedWorkflowOf(asset);
  await workflow.signal('decide', { decision: 'approve', approver: 'reviewer' });
  expect(await workflow.result()).toBe('approved');
  expect((await millrace.get(`/assets/${asset.id}/original`)).equals(photo)).toBe(true);
}

/** Waits until an asset that was waiting has a new workflow, which has got as far as the old one. */
function whenResumed(waiting) {
  return millrace.when(
    waiting,
    (it) => it.workflowId !== waiting.workflowId && stepOf(it, 'approve').state === 'running',
  );
}

beforeAll(async () => {
  await millrace.start();
  for (const name of ['first', 'second', 'third']) {
    assets[name] = await millrace.when(
      await millrace.upload(`${name}.jpg`, photo),
      'awaiting_approval',
    );
  }
});

test('doctor finds all well, and names the remedy for what is not', async () => {
  const statusesOf = ({ stdout }) =>
    Object.fromEntries(JSON.parse(stdout).checks.map(({ name, status }) => [name, status]));
  const well = await millrace.cli(['doctor', '--json']);
  expect(well.code).toBe(0);
  expect(statusesOf(well)).toMatchObject({ catalog: 'ok', storage: 'ok', workers: 'ok' });

  writeFileSync(path.join(millrace.folder, 'ill.yaml'), 'tagging: { model: ./absent }');
  const ill = await millrace.cli(['doctor'], {
    MILLRACE_CONFIG: 'ill.yaml',
    MILLRACE_DATA: 'unused',
    PATH: '',
  });
  expect(ill.code).toBe(1);
  expect(ill.stdout).toMatch(/fail +workers .*\n +Run `millrace worker`/);
  expect(ill.stdout).toMatch(/warn +model[^]*warn +ffmpeg .*\n +Install ffmpeg/);
});

test('a backup taken while running resumes every open asset beside an empty Temporal', async () => {
  await end(millrace.worker, 'SIGTERM');
  const unprocessed = await millrace.upload('unprocessed.txt', 'text');
  await millrace.startedWorkflowOf(unprocessed);

  const backup = path.join(millrace.folder, 'backup');
  expect((await millrace.cli(['backup', backup])).stdout).toMatch(
    /4 assets[^]*MILLRACE_ADMIN_TOKEN/,
  );
  await stopAll();
  rmSync(millrace.data, { recursive: true });
  cpSync(backup, millrace.data, { recursive: true });

  await resumeAndApprove(assets.first);
  await millrace.when(unprocessed, 'awaiting_approval');
});

test('the restored copy says that it is closed, until it is reconciled', async () => {
  expect(millrace.server.output).toContain('millrace reconcile');
  expect((await millrace.cli(['doctor'])).stdout).toMatch(/fail +restore .*restored copy/);
  expect((await millrace.cli(['reconcile'])).stdout).toMatch(/1 approved asset[^]*--open/);
  expect((await millrace.post('/shares', { assetIds: [assets.first.id] })).status).toBe(503);

  expect((await millrace.cli(['reconcile', '--open', '-m', 'Checked'])).stdout).toContain(
    'are open',
  );
  expect((await millrace.post('/shares', { assetIds: [assets.first.id] })).status).toBe(201);
  expect((await millrace.cli(['audit'])).stdout).toMatch(/admin +reconciled +Checked/);
});

test('verify finds damaged and missing blobs, and assets with no workflow', async () => {
  await millrace.until('every workflow', async () => (await millrace.cli(['verify'])).code === 0);
  await stopAll();
  const copy = path.join(millrace.folder, 'damaged');
  cpSync(millrace.data, copy, { recursive: true });
  const catalog = new Database(path.join(copy, 'catalog.db'));
  const [original, rendition] = catalog
    .prepare('select key from blobs where bytes > 4 order by sha256 = ? desc')
    .all(assets.first.sha256)
    .map(({ key }) => path.join(copy, 'blobs', key.slice(0, 2), key));
  catalog.close();
  writeFileSync(original, Buffer.alloc(photo.length));
  rmSync(rendition);
  writeFileSync(`${rendition}-stray`, '');

  const { code, stdout } = await millrace.cli(['verify', '--json'], {
    MILLRACE_DATA: copy,
    TEMPORAL_NAMESPACE: '',
  });
  const { problems, notes } = JSON.parse(stdout);
  expect(code).toBe(1);
  expect(
    problems
      .map(({ kind }) => kind)
      .sort()
      .join(),
  ).toBe('damaged-blob,missing-blob,no-workflow,no-workflow,no-workflow');
  expect(problems.find(({ kind }) => kind === 'damaged-blob').assetIds).toHaveLength(3);
  expect(notes).toMatchObject([{ kind: 'stray-file' }]);
});

test('verify finds the file of an asset that is not approved on a target', async () => {
  const file = path.join(millrace.folder, 'public', assets.third.path);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, photo);
  const config = 'tagging: { type: none }\npublish: { site: { type: folder, path: public } }';
  writeFileSync(path.join(millrace.folder, 'site.yaml'), config);
  // In a copy, so that the tests after this one have no target.
  const copy = path.join(millrace.folder, 'with-target');
  cpSync(millrace.data, copy, { recursive: true });
  const env = { MILLRACE_CONFIG: 'site.yaml', MILLRACE_DATA: copy };
  expect(await millrace.cli(['apply', '--yes'], env)).toMatchObject({ code: 0 });

  const { code, stdout } = await millrace.cli(['verify'], env);
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /unaccounted-file: .*third\.jpg is on the target site.*millrace reconcile/,
  );
  expect(existsSync(file)).toBe(true);
});

describeWithBoth('into Postgres and S3', () => {
  test('copy brings everything along, and refuses to do so twice', async () => {
    millrace.server = millrace.spawn(['server']);
    await millrace.whenListening();
    const before = await millrace.get('/assets');
    await stopAll();
    Object.assign(millrace.env, await sharedBackends());
    expect((await millrace.cli(['copy'])).stdout).toContain('Copied 4 assets');
    expect((await millrace.cli(['copy'])).stderr).toContain('has assets already');
    rmSync(millrace.data, { recursive: true });

    await resumeAndApprove(before.items.find(({ id }) => id === assets.second.id));
    const { items, total } = await millrace.get('/assets?q=first&folder=/images');
    expect(total).toBe(1);
    expect({ ...items[0], workflowUrl: null }).toEqual({
      ...before.items.at(-1),
      workflowUrl: null,
    });
    await whenResumed(before.items.find(({ id }) => id === assets.third.id));
    assets.fifth = await millrace.when(
      await millrace.upload('fifth.txt', 'more'),
      'awaiting_approval',
    );
  });

  test('a dump restores beside an empty Temporal too', async () => {
    const third = await millrace.get(`/assets/${assets.third.id}`);
    const restored = await newDatabase();
    execSync(
      `pg_dump --format custom ${millrace.env.DATABASE_URL} | pg_restore --dbname ${restored}`,
      {
        env: process.env,
      },
    );
    await stopAll();
    millrace.env.DATABASE_URL = restored;
    expect((await millrace.cli(['close'])).stdout).toContain('stay closed');
    await resumeAndApprove(third);
    await whenResumed(assets.fifth);
  });

  test('a backup of Postgres and S3 restores into another pair, and is closed there', async () => {
    expect((await millrace.cli(['reconcile', '--open'])).code).toBe(0);
    const MILLRACE_DATA = path.join(millrace.folder, 'shared-backup');
    expect((await millrace.cli(['backup', MILLRACE_DATA])).stdout).toContain('5 assets');
    const before = await millrace.get('/assets?q=fifth');
    await stopAll();
    Object.assign(millrace.env, await sharedBackends());
    expect((await millrace.cli(['copy'], { MILLRACE_DATA })).stdout).toContain('Copied 5 assets');

    millrace.server = millrace.spawn(['server']);
    await millrace.whenListening();
    expect(await millrace.get('/assets?q=fifth')).toEqual(before);
    expect((await millrace.get(`/assets/${assets.first.id}/original`)).equals(photo)).toBe(true);
    expect((await millrace.get('/closure')).reason).toContain('restored copy');
  });
});
