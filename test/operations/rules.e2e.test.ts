import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { installedFile } from '../../src/platform/installation.ts';
import { describeWithBoth, runSql, sharedBackends } from '../support/backends.ts';
import { end, Instance, stepOf } from '../support/instance.ts';
import { picture, scene } from '../support/pictures.ts';

describeWithBoth('two servers and two workers on Postgres and S3', () => {
  // Each has a folder and a file of its own. The operator's desk runs no process.
  const [one, other, desk] = [new Instance(), new Instance(), new Instance()];
  const site = path.join(desk.folder, 'site');
  const first = {
    queuePrefix: one.queuePrefix,
    filing: [{ folder: '/first' }],
    approval: [{ auto: true }],
    publicFields: ['title', 'cost'],
    publish: { site: { type: 'folder', path: site } },
    delivery: { access: 'public' },
  };
  const second = {
    ...first,
    filing: [{ folder: '/second' }],
    approval: [{ when: { metadata: { use: 'ad' } }, approvers: 2 }, { auto: true }],
    publicFields: ['title'],
    renditions: { tiny: { width: 8 } },
  };
  let env;
  let count = 0;

  const upload = (node, use) =>
    node.upload(`${++count}.jpg`, picture({ width: 30 + count }), {
      metadata: { use, title: use, cost: 5 },
    });
  const healthOf = async (name) =>
    (await other.request('GET', '/health')).body.checks.find((check) => check.name === name);

  beforeAll(async () => {
    env = await sharedBackends();
    other.token = desk.token = one.token;
    await Promise.all([one, other].map((node) => node.start({ config: first, env })));
    await desk.start({ config: first, env, roles: [] });
  });

  test('a bad file, or no answer, changes nothing', async () => {
    desk.configure({ ...second, renditions: { tiny: { width: 'wide' } } });
    expect(await desk.cli(['apply', '--yes'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('renditions.tiny'),
    });
    desk.configure({ ...second, limits: { fileSize: '1GB' } });
    const asking = desk.spawn(['apply']);
    asking.stdin.end();
    await desk.until('the refusal', () => asking.exitCode === 1);
    expect(asking.output).toMatch(/restarted: limits\.\n[^]*Apply this\?[^]*Nothing was changed/);
    expect((await one.get('/rules')).version).toBe(1);
  });

  test('an apply under uploads reaches every process, though a worker is killed and comes back with the old file', async () => {
    const early = await Promise.all(['web', 'ad', 'web', 'ad'].map((use) => upload(one, use)));
    for (const asset of early)
      await one.when(asset, (it) => stepOf(it, 'publish').state === 'done');
    const token = await one.addUser('olga', { role: 'admin' });
    desk.configure(second);
    const { counts } = JSON.parse((await desk.cli(['plan', '--json'])).stdout);
    expect(counts).toMatchObject({ assets: 4, moved: 4, needRenditions: 4, needApprovals: 2 });

    const applying = desk.cli(['apply', '--yes', '--wait'], { MILLRACE_TOKEN: token });
    const [meanwhile, statuses] = [[], new Set()];
    await one.until('the new rules', async () => {
      statuses.add((await other.request('GET', `/media/${early[0].id}`)).status);
      if (meanwhile.length < 8) meanwhile.push(await upload([one, other][count % 2], 'web'));
      return (await other.get('/rules')).version === 2;
    });
    await end(one.worker, 'SIGKILL');
    const ads = [await upload(one, 'ad'), await upload(other, 'ad')];
    one.worker = one.spawn(['worker']);
    expect(await applying).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Version 2 is in force'),
    });
    expect([...statuses]).toEqual([200]);

    for (const { id } of [early[0], early[2], ...meanwhile]) {
      const { live, renditions } = await other.when(
        { id },
        (it) => stepOf(it, 'publish').state === 'done',
      );
      expect([path.dirname(live.path), renditions.length]).toEqual(['/second', 3]);
      expect(JSON.parse(readFileSync(path.join(site, `${live.path}.json`))).metadata).toEqual({
        title: 'web',
      });
    }
    for (const asset of [early[1], early[3], ...ads])
      expect((await one.when(asset, 'awaiting_approval')).stages).toMatchObject([{ approvers: 2 }]);
    const stillOut = (await one.get(`/assets/${early[1].id}`)).live.path;
    expect(JSON.parse(readFileSync(path.join(site, `${stillOut}.json`))).metadata).toEqual({
      title: 'ad',
    });

    await one.until(
      'the older file to show',
      async () => (await healthOf('rules')).status === 'warn',
    );
    expect(one.worker.output).toContain('has the rules of version 1');
    expect(await one.get('/rules')).toMatchObject({
      version: 2,
      appliedBy: 'olga',
      isCaughtUp: true,
    });
  }, 300_000);

  test('a worker that lacks a module or a secret leaves that work to the other', async () => {
    const example = installedFile('examples/steps/quality-check.js');
    for (const { folder } of [desk, other]) copyFileSync(example, path.join(folder, 'check.js'));
    writeFileSync(
      path.join(other.folder, 'photo.jpg'),
      await scene({ width: 1200 }).jpeg().toBuffer(),
    );
    writeFileSync(path.join(other.folder, 'feed.csv'), 'id,url\n1,photo.jpg\n');
    const third = {
      ...second,
      customSteps: {
        check: { after: 'enrich', module: './check.js', when: { name: 'photo.jpg' } },
      },
      feeds: {
        vendor: {
          sources: ['./feed.csv'],
          files: '.',
          credentials: { 'vendor.example': { bearer: 'hush-hush' } },
        },
      },
    };
    for (const node of [desk, other]) node.configure(third);
    expect(await desk.cli(['apply', '--yes'])).toMatchObject({ code: 0 });

    const { detail } = await one.until('the lack to show', async () => {
      const check = await healthOf('rules');
      return check.detail.includes('customSteps.check') && check.status === 'warn' && check;
    });
    expect(detail).toContain(`worker ${one.worker.pid} on`);
    expect(detail).toContain('leaves feeds.vendor to others');
    expect(detail).not.toContain(`worker ${other.worker.pid} on`);

    expect(await one.cli(['import', 'vendor', '--wait'])).toMatchObject({ code: 0 });
    const [asset] = (await one.get('/assets?feed=vendor')).items;
    await one.when(asset, (it) => stepOf(it, 'check').state === 'done');
    const { rows: stored } = await runSql(
      env.DATABASE_URL,
      'select rules from rule_sets union all select report from processes union all select detail from journal',
    );
    expect(JSON.stringify(stored)).toContain('vendor.example');
    expect(JSON.stringify(stored)).not.toContain('hush');

    await end(other.worker, 'SIGTERM');
    // The worker that was killed earlier counts as serving until its last heartbeat is old.
    await one.until('the work to have no worker', async () => {
      const check = await healthOf('rules');
      return check.detail.includes('customSteps.check') && check.status === 'critical';
    });
  }, 300_000);
});
