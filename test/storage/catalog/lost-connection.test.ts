import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import pg from 'pg';
import { describeWithPostgres, newDatabase } from '../../support/backends.ts';
import { Library } from '../../support/library.ts';
import { until } from '../../support/until.ts';

describeWithPostgres('a connection to Postgres that is lost', () => {
  const library = new Library();
  const links = new Set();
  let proxy, direct;

  beforeAll(async () => {
    const url = new URL(await newDatabase());
    const { hostname, port } = url;
    direct = new pg.Client(url.href);
    await direct.connect();
    proxy = createServer((near) => {
      const far = connect(Number(port || 5432), hostname);
      links.add(near);
      near.pipe(far).pipe(near);
      near.on('error', () => {}).on('close', () => far.destroy());
      far.on('error', () => {});
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    url.host = `127.0.0.1:${proxy.address().port}`;
    await library.open({}, { DATABASE_URL: url.href });
    library.app.log.level = 'silent';
  });
  afterAll(async () => {
    await direct.end();
    proxy.close();
  });

  const WAYS = {
    'ended by the server': (pid) => direct.query('select pg_terminate_backend($1)', [pid]),
    closed: () => links.forEach((link) => link.destroy()),
    reset: () => links.forEach((link) => link.destroyed || link.resetAndDestroy()),
  };
  const REQUESTS = {
    'a read': ['assets', ({ id }) => library.request('admin', 'GET', `/api/assets/${id}`)],
    // The journal is written last, so the transaction has made its other changes by then.
    'a transaction': [
      'journal',
      ({ id }) => library.request('admin', 'DELETE', `/api/assets/${id}`),
    ],
  };
  const cases = Object.keys(WAYS).flatMap((way) => Object.keys(REQUESTS).map((it) => [way, it]));

  test.each(cases)('%s during %s answers 503, and changes nothing', async (way, request) => {
    const [table, send] = REQUESTS[request];
    const [asset] = (await library.send('admin', 'a.txt', way)).body.assets;
    await direct.query(`begin; lock table ${table}`);
    const reply = send(asset);
    const { pid } = await until('the request to wait for the lock', async () => {
      const waiting = `select pid from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))`;
      return (await direct.query(waiting)).rows[0];
    });
    await WAYS[way](pid);
    const { status, headers } = await reply;
    await direct.query('rollback');

    expect([status, headers['retry-after']]).toEqual([503, '5']);
    const after = await until('an answer', async () => {
      const view = await library.view(asset);
      return view.id && view;
    });
    expect(after.deletedAt).toBeNull();
  });

  test('between two statements of a transaction is an outage, and a wrong statement is none', async () => {
    const { catalog } = library.services;
    const write = catalog.write(async ({ db }) => {
      const closed = [...links]
        .filter((link) => !link.destroyed)
        .map((link) => once(link, 'close'));
      WAYS.closed();
      await Promise.all(closed);
      await db
        .selectFrom('assets')
        .select('id')
        .execute()
        .catch(() => {});
    });
    await expect(write).rejects.toMatchObject({ name: 'UnreachableError' });
    await expect(catalog.db.selectFrom('absent').selectAll().execute()).rejects.toMatchObject({
      name: 'error',
    });
  });
});
