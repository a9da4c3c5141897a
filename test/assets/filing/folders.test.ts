import { beforeAll, expect, test } from '@jest/globals';
import { sql } from 'kysely';
import { grantedFolders } from '../../../src/assets/access/granted-folders.ts';
import { pathsOfFolders } from '../../../src/assets/filing/folders.ts';
import { changeAsset } from '../../../src/assets/life-cycle/commit.ts';
import { folders } from '../../../src/storage/catalog/migrations/003/folders.ts';
import { onEachSetUp } from '../../support/backends.ts';
import { Library } from '../../support/library.ts';

function filedIn(folder) {
  const [, top, sub] = folder.split('/');
  return { top, ...(sub && { sub }) };
}

onEachSetUp((environment) => {
  const library = new Library();
  let files = 0;

  beforeAll(async () => {
    const groups = { agency: { role: 'viewer', folders: '/granted' } };
    const oidc = { issuer: 'http://127.0.0.1:1', clientId: 'a', clientSecret: 'b', groups };
    const filing = ['/{top}/{sub}', '/{top}'].map((folder) => ({ folder }));
    const approval = [{ when: { folder: '/legal' }, approvers: 2 }];
    await library.open({ filing, approval, access: { oidc } }, await environment());
  });

  const assetIn = (folder) =>
    library.approved(`${++files}.txt`, `File ${files}`, { metadata: filedIn(folder) });
  const move = (from, to, who = 'admin') => library.post(who, '/folders/move', { from, to });
  const limitOf = async (name) =>
    (await library.get('/users')).items.find((user) => user.name === name).folders;
  const pathsFor = async (who) =>
    (await library.get('/assets', who)).items.map(({ path }) => path).sort();
  const aem = (who, method, at, body, headers) =>
    library.request(who, method, `/api/assets${at}`, body, headers);

  async function moved(from, to, who) {
    const { status, body } = await move(from, to, who);
    expect({ status, detail: body.detail }).toEqual({ status: 202 });
    await library.settle();
  }

  /** Shares assets, and gives a function that tells which of them the link serves. */
  async function link(who, assets) {
    const assetIds = assets.map(({ id }) => id);
    const { pathname } = new URL((await library.post(who, '/shares', { assetIds })).body.url);
    const serves = async (id) =>
      (await library.request(null, 'GET', `${pathname}/${id}`)).status === 200;
    return () => Promise.all(assetIds.map(serves));
  }

  /** Leaves a move as a job does that is cancelled after its first asset. */
  async function movedHalfWay(from, to, first) {
    const job = (await move(from, to)).body;
    const { services } = library;
    await services.catalog.write(async (tx) => {
      await changeAsset(tx, services, first.id, { type: 'followFolder', from, to });
      await tx.db.updateTable('jobs').set({ changed: 1 }).where('id', '=', job.id).execute();
    });
    expect((await move(to, from)).body.detail).toMatch('is still moving');
    await library.post('admin', `/jobs/${job.id}/cancel`);
    await library.settle();
  }

  test('limits at and below a folder follow it, and lose its old name', async () => {
    await library.addUser('whole', 'viewer', { folders: ['/spring', '/springs'] });
    await library.addUser('part', 'contributor', { folders: ['/spring/web'] });
    const asset = await assetIn('/spring/web');
    const served = await link('part', [asset]);
    await moved('/spring', '/archive/2030');
    await assetIn('/spring/web');
    expect(await limitOf('whole')).toEqual(['/archive/2030', '/springs']);
    expect(await pathsFor('part')).toEqual([`/archive/2030/web/${asset.name}`]);
    expect(await served()).toEqual([true]);
  });

  test.each([
    ['finished', (from, to) => [from, to]],
    ['taken back', (from, to) => [to, from]],
  ])('a move that stopped half-way shows both sides until it is %s', async (_, nextOf) => {
    const [from, to, name] = [`/old${files}`, `/new${files}`, `halfway${files}`];
    await library.addUser(name, 'contributor', { folders: [from] });
    const assets = [await assetIn(from), await assetIn(from)];
    const served = await link(name, assets);
    await movedHalfWay(from, to, assets[0]);
    expect(await pathsFor(name)).toEqual([`${to}/${assets[0].name}`, assets[1].path]);
    expect(await served()).toEqual([true, true]);
    expect((await move(to, '/third')).body.detail).toMatch('stopped before it was done');

    // The hub sends back the folders that it shows.
    await library.request('admin', 'PATCH', `/api/users/${name}`, { folders: await limitOf(name) });
    const next = nextOf(from, to);
    await moved(...next);
    expect(await limitOf(name)).toEqual([next[1]]);
    expect(await pathsFor(name)).toHaveLength(2);
    expect(await served()).toEqual([true, true]);
  });

  test("a new user of a removed one's name gets neither their jobs nor their holds", async () => {
    await library.addUser('sam', 'approver');
    const { id } = await assetIn('/sams');
    await library.post('sam', '/jobs', { action: 'hold', reason: 'Legal', filter: { ids: id } });
    await library.settle();
    await library.request('admin', 'DELETE', '/api/users/sam');
    await library.addUser('sam', 'approver');
    expect((await library.get('/jobs', 'sam')).items).toEqual([]);
    expect((await library.request('sam', 'DELETE', `/api/assets/${id}/hold`)).status).toBe(403);
  });

  test('folders with a comma between them are two, or are refused', async () => {
    const add = (folders) => library.post('admin', '/users', { name: 'listed', folders });
    expect((await add(['northwater, fernhill'])).body.detail).toMatch('each start with a slash');
    expect((await add(['/northwater, /fernhill'])).body.folders).toHaveLength(2);
  });

  test("an asset leaves its sender's folders with its own", async () => {
    await library.addUser('sender', 'contributor', { folders: ['/acme', '/zeta'] });
    const metadata = filedIn('/zeta/launch');
    const asset = await library.upload('sender', 'launch.txt', 'Launch', { metadata });
    await library.decide('admin', asset);
    await moved('/zeta/launch', '/shelved/launch');
    expect((await library.view(asset)).live.path).toBe('/shelved/launch/launch.txt');
  });

  test('a merge that stopped half-way cannot be taken back', async () => {
    const [first] = [await assetIn('/small'), await assetIn('/small'), await assetIn('/vault/own')];
    await movedHalfWay('/small', '/vault', first);
    expect((await move('/vault', '/small')).body.detail).toMatch(/Ask for it again first/);
    await moved('/small', '/vault');
  });

  test('a merge that is cancelled before it has moved anything leaves no trace', async () => {
    for (const folder of ['/meant', '/wrong']) await assetIn(folder);
    await library.post('admin', `/jobs/${(await move('/meant', '/wrong')).body.id}/cancel`);
    await moved('/meant', '/right');
  });

  test('limits keep both names while a stricter rule keeps an asset live under the old one', async () => {
    await library.addUser('keeper', 'viewer', { folders: ['/lax'] });
    await library.addUser('second', 'approver');
    const asset = await assetIn('/lax');
    await library.request('admin', 'DELETE', `/api/assets/${(await assetIn('/lax')).id}`);
    const { body } = await move('/lax', '/legal/lax');
    await library.settle();
    expect((await library.get(`/jobs/${body.id}`)).error).toMatch(/still live in \/lax/);
    expect(await pathsFor('keeper')).toEqual([asset.path]);
    await assetIn('/legal/lax').then((other) => library.decide('second', other));
    const takedown = { action: 'withdraw', filter: { folder: '/lax' }, dryRun: true };
    expect((await library.post('admin', '/jobs', takedown)).body.examples).toHaveLength(2);
    await library.decide('second', asset);
    await moved('/lax', '/legal/lax');
    expect(await limitOf('keeper')).toEqual(['/legal/lax']);
    expect(await pathsFor('keeper')).toContain(`/legal${asset.path}`);
  });

  test('beside a move, a takedown looks under both names, and other jobs are refused', async () => {
    const asset = await assetIn('/busy/a');
    const start = (action, folder) =>
      library.post('admin', '/jobs', { action, reason: 'Legal', filter: { folder } });
    await move('/busy/a', '/busy/b');
    const replies = [
      await start('delete', '/busy/a'),
      await start('delete', '/busy/b/c'),
      await start('lift', '/busy/'),
    ];
    expect(replies.map(({ status }) => status)).toEqual([409, 409, 202]);
    expect((await start('hold', '/busy/a')).status).toBe(202);
    await library.settle();
    expect(await library.view(asset)).toMatchObject({
      path: `/busy/b/${asset.name}`,
      status: 'held',
    });
    await start('lift', '/busy/b');
    expect((await move('/busy', '/idle')).status).toBe(409);
    await library.settle();
  });

  test('a job keeps to `deleted`, and names no path outside the folders of its caller', async () => {
    const dryRun = async (who, action, filter) =>
      (await library.post(who, '/jobs', { action, filter, dryRun: true })).body.examples;
    const [kept, deleted] = [await assetIn('/near'), await assetIn('/near')];
    await library.request('admin', 'DELETE', `/api/assets/${deleted.id}`);
    for (const filter of [{ deleted: true }, { availability: 'deleted' }])
      expect(await dryRun('admin', 'move', { ...filter, folder: '/near' })).toEqual([deleted.path]);

    await library.addUser('local', 'approver', { folders: ['/near'] });
    await library.addUser('mover', 'contributor');
    await library.edit('mover', kept, filedIn('/merger'));
    await library.addUser('bystander', 'contributor');
    expect(await dryRun('local', 'hold', { ids: kept.id })).toEqual([kept.path]);
    expect(await dryRun('bystander', 'edit', { ids: kept.id })).toEqual([kept.path]);
    await library.post('admin', `/assets/${kept.id}/hold`, { reason: 'Legal' });
    const facets = JSON.stringify(await library.get('/facets?live=true', 'local'));
    expect([facets.includes('/near'), facets.includes('merger')]).toEqual([true, false]);
    const filter = { status: 'awaiting_approval', expiresBy: '2040-01-31', myRejected: true };
    expect(
      (await library.post('admin', '/jobs', { action: 'edit', filter, dryRun: true })).body.subject,
    ).toBe('expiring assets, status awaiting approval, own rejected changes');
  });

  test('a merge is refused if it would show a user or a grant more, from either side', async () => {
    await library.addUser('north', 'viewer', { folders: ['/north/web'] });
    await library.addUser('west', 'viewer', { folders: ['/west'] });
    for (const folder of ['/north/web', '/south/web', '/east/print', '/granted'])
      await assetIn(folder);
    const refusals = [
      ['/north', '/south', 'would show the user north assets from outside /north/web'],
      ['/south', '/north', 'the user north'],
      ['/east', '/north/web', 'the user north'],
      ['/east', '/west', 'the user west'],
      ['/granted', '/east', 'access.oidc.groups.agency'],
      ['/north/web', '/', 'would lift the limit of the user north'],
    ];
    for (const [from, to, message] of refusals) {
      const { status, body } = await move(from, to);
      expect([status, body.detail]).toEqual([409, expect.stringContaining(message)]);
    }
    expect(await limitOf('north')).toEqual(['/north/web']);
    await moved('/north', '/east');
    expect(await limitOf('north')).toEqual(['/east/web']);
  });

  test('a merge is refused if it would bring an asset back into a link', async () => {
    await library.addUser('sharer', 'contributor', { folders: ['/lent'] });
    const [stays, leaves] = [await assetIn('/lent'), await assetIn('/lent')];
    await link('sharer', [stays, leaves]);
    await library.request('admin', 'PATCH', '/api/users/sharer', { folders: null });
    await library.edit('admin', leaves, filedIn('/secret'));
    await library.settle();
    expect((await move('/lent', '/secret')).body.detail).toMatch(/the link \S+ of sharer/);
  });

  test('a grant follows its folder before anyone signs in, until it names another', async () => {
    const { catalog, config } = library.services;
    const grantedBy = (oidc) =>
      catalog.write(async (tx) =>
        pathsOfFolders(tx.db, (await grantedFolders(tx, oidc)).get('groups.agency')),
      );
    const { oidc } = config.access;
    await moved('/granted', '/regranted');
    expect(await grantedBy(oidc)).toEqual(['/regranted']);
    const rewritten = { ...oidc, groups: { agency: { role: 'viewer', folders: ['/regranted'] } } };
    expect(await grantedBy(rewritten)).toEqual(['/regranted']);
    expect(await grantedBy(oidc)).toEqual(['/granted']);
  });

  test('an approver moves folders inside their own, and a contributor moves none', async () => {
    await library.addUser('lead', 'approver', { folders: ['/team'] });
    await library.addUser('member', 'contributor', { folders: ['/team'] });
    const asset = await assetIn('/team/a');
    const refused = [
      await move('/team/a', '/team/b', 'member'),
      await aem('member', 'MOVE', '/team/a', undefined, { 'x-destination': '/api/assets/team/b' }),
      await move('/team/a', '/outside', 'lead'),
      await move('/outside', '/team/b', 'lead'),
    ];
    expect(refused.map(({ status }) => status)).toEqual([403, 403, 403, 403]);
    const deleted = await assetIn('/team/a');
    await library.request('admin', 'DELETE', `/api/assets/${deleted.id}`);
    await moved('/team/a', '/team/b', 'lead');
    await library.post('admin', `/assets/${deleted.id}/restore`);
    expect((await library.view(deleted)).path).toBe(`/team/b/${deleted.name}`);
    expect(await pathsFor('member')).toContain(`/team/b/${asset.name}`);
  });

  test('a folder is found by a live path alone, by a deleted asset, or by a script', async () => {
    await library.addUser('proposer', 'contributor');
    await library.edit('proposer', await assetIn('/live'), filedIn('/proposed'));
    await library.request('admin', 'DELETE', `/api/assets/${(await assetIn('/bin')).id}`);
    const create = async (at) => (await aem('admin', 'POST', at, { class: 'assetFolder' })).status;
    expect([await create('/empty'), await create('/empty')]).toEqual([201, 409]);
    await library.settle();
    for (const folder of ['/live', '/bin', '/empty']) await moved(folder, `${folder}-2`);
    expect([await create('/empty-2'), (await move('/empty', '/x')).status]).toEqual([409, 404]);
  });

  test('limits and created folders of format 2 keep their paths, and follow a move', async () => {
    const { catalog } = library.services;
    await library.addUser('earlier', 'contributor', { folders: ['/kept'] });
    const served = await link('earlier', [await assetIn('/kept')]);
    await library.addUser('free', 'viewer');
    const asFormat2 = [
      ...['granted_folders', 'folder_moves', 'folder_renames', 'folders'].map(
        (table) => `drop table ${table}`,
      ),
      ...['users', 'shares'].map((table) => `alter table ${table} rename folder_ids to folders`),
      `create table folders (path text primary key)`,
      `insert into folders values ('/kept'), ('/made')`,
      `update users set folders = '["/kept","/café"]' where folders is not null`,
      `update shares set folders = '["/kept","/shared"]'`,
    ];
    for (const statement of [...asFormat2, ...folders(catalog.engine.name)])
      await sql.raw(statement).execute(catalog.db);

    expect([await limitOf('earlier'), await limitOf('free')]).toEqual([['/kept', '/café'], null]);
    const listed = async (at) => (await aem('admin', 'GET', `${at}.json`)).status;
    expect([await listed('/made'), await listed('/shared')]).toEqual([200, 404]);
    await moved('/kept', '/upgraded');
    expect(await limitOf('earlier')).toEqual(['/upgraded', '/café']);
    expect(await served()).toEqual([true]);
  });
});
