import { generateKeyPairSync, hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, chmodSync, readFileSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import ssh2 from 'ssh2';
import { credentialSchema } from '../../../src/processing/fetching/credentials.ts';
import {
  createDownloader,
  fetchConfigSchema,
} from '../../../src/processing/fetching/downloader.ts';
import { readLocation } from '../../../src/processing/fetching/locations.ts';
import { until } from '../../support/until.ts';
import { describeWithServers, PASSWORD, VendorServer } from '../../support/vendor-servers.ts';

/** More than the sockets can hold, so that a server that is killed has not sent it all. */
const LARGE = randomBytes(24 * 2 ** 20);

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((downloader) => downloader.close())));

function clientOf(server, { login = server.login, ...settings } = {}) {
  const config = fetchConfigSchema.parse({ allowHosts: ['127.0.0.1'], ...settings });
  const downloader = createDownloader(config);
  opened.push(downloader);
  const credentials = login ? { '127.0.0.1': credentialSchema(server.folder).parse(login) } : {};
  const urlOf = (name) => (name.includes('://') ? name : server.url + name);
  return {
    read: (name, consume = text, options = {}) =>
      readLocation(
        downloader,
        urlOf(name),
        { maxBytes: Infinity, credentials, ...options },
        consume,
      ),
    async list(name, onEntry = () => {}) {
      const entries = [];
      for await (const entry of downloader.servers.list(urlOf(name), credentials))
        await onEntry(entries.push(entry));
      return entries.sort((one, other) => one.name.localeCompare(other.name));
    },
  };
}

/** Reads a body, and does something when its first bytes have come. */
const interruptedBy = (event) => (body) =>
  buffer(
    (async function* () {
      let hasHappened = false;
      for await (const chunk of body) {
        if (!hasHappened) await event();
        hasHappened = true;
        yield chunk;
      }
    })(),
  );

const failure = (name, message) => ({ name, message: expect.stringMatching(message) });

test('an SFTP server that gives no types in its modes still has its files listed', async () => {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const key = privateKey.export({ type: 'pkcs1', format: 'pem' });
  const names = [
    ['a.jpg', '-rw-r--r-- 1 a.jpg', 0o644],
    ['dog.jpg', 'dog.jpg'],
    ['link', 'lrwxrwxrwx 1 link'],
    ['more', 'drwxr-xr-x 1 more'],
  ];
  const pages = [
    names.map(([filename, longname, mode]) => ({ filename, longname, attrs: { size: 1, mode } })),
  ];
  const { OK, EOF } = ssh2.utils.sftp.STATUS_CODE;
  const serve = (sftp) =>
    sftp
      .on('OPENDIR', (id) => sftp.handle(id, Buffer.from('folder')))
      .on('READDIR', (id) => (pages.length ? sftp.name(id, pages.pop()) : sftp.status(id, EOF)))
      .on('CLOSE', (id) => sftp.status(id, OK));
  const server = new ssh2.Server({ hostKeys: [key] }, (client) =>
    client
      .on('authentication', (login) => login.accept())
      .on('session', (accept) => accept().on('sftp', (start) => serve(start())))
      .on('error', () => {}),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const hostKey = hash('sha256', ssh2.utils.parseKey(key).getPublicSSH());
  const client = clientOf({ folder: '.', login: { username: 'shop', password: 'a', hostKey } });
  const entries = await client.list(`sftp://127.0.0.1:${server.address().port}/`);
  server.close();
  expect(entries.map(({ name, isFolder }) => [name, isFolder])).toEqual([
    ['a.jpg', false],
    ['dog.jpg', false],
    ['more', true],
  ]);
});

describeWithServers('on real servers', () => {
  describe.each(['sftp', 'ftp', 'ftps'])('over %s', (protocol) => {
    let server;
    beforeAll(async () => {
      server = await VendorServer.start(protocol);
      server.put('a.txt', 'first');
    });

    test('any name is listed with its exact time and can be read, and links are left out', async () => {
      const names = [' lead.txt', '-l [1] {a,b}*.txt', '20300101120000 50% #é?.txt'];
      const time = new Date('2020-02-03T04:05:06Z');
      for (const name of names) server.put(`odd [x]/${name}`, name, time);
      symlinkSync('../a.txt', path.join(server.root, 'odd [x]/link.txt'));
      const client = clientOf(server);
      expect(await client.list('odd [x]/')).toEqual(
        names.map((name) => ({
          name,
          isFolder: false,
          bytes: Buffer.byteLength(name),
          modifiedMs: time.getTime(),
        })),
      );
      for (const name of names)
        expect(await client.read(`odd [x]/${encodeURIComponent(name)}`)).toBe(name);
      expect(await client.read(`${server.origin}/~/a.txt`)).toBe('first');
    });

    test('many downloads share a few connections, also when some fail', async () => {
      const [client, before] = [clientOf(server), server.logins];
      const names = Array.from({ length: 24 }, (_, at) => (at % 4 ? 'a.txt' : 'missing.txt'));
      const results = await Promise.all(names.map((name) => client.read(name).catch((it) => it)));
      expect(results).toMatchObject(
        names.map((name) =>
          name === 'a.txt' ? 'first' : failure('PermanentError', /missing.txt does not exist/),
        ),
      );
      expect(server.logins - before).toBeLessThanOrEqual(3);
    });

    test('a wrong password is tried once, and is not in the error', async () => {
      const client = clientOf(server, { login: { ...server.login, password: 'SECRET' } });
      for (const { reason } of await Promise.allSettled(
        [1, 2, 3, 4].map(() => client.read('a.txt')),
      ))
        expect(reason).toMatchObject(failure('PermanentError', /^(?!.*SECRET).*refused the login/));
      await until('the log', () => server.logged(/Failed password|FAIL LOGIN/));
      expect(server.logged(/Failed password|FAIL LOGIN/)).toBe(1);
    });

    test('the rules on addresses hold, by address and by name', async () => {
      for (const url of [server.url, server.url.replace('127.0.0.1', 'localhost')])
        await expect(clientOf(server, { allowHosts: [] }).read(`${url}a.txt`)).rejects.toThrow(
          /fetch.allowHosts/,
        );
    });

    test('a folder that is missing or closed is not an empty one', async () => {
      const closed = path.dirname(server.put('closed/a.txt', 'a'));
      chmodSync(closed, 0o311);
      for (const folder of ['nowhere/', 'closed/'])
        await expect(clientOf(server).list(folder)).rejects.toMatchObject({
          name: 'PermanentError',
        });
      chmodSync(closed, 0o755);
    });

    test('a file that is too large, new or growing is not taken', async () => {
      const client = clientOf(server);
      await expect(client.read('a.txt', text, { maxBytes: 4 })).rejects.toThrow(/larger than/);
      const arriving = failure('UnreachableError', /still being uploaded/);
      server.put('new.txt', 'new', new Date());
      await expect(client.read('new.txt', text, { stableMs: 60_000 })).rejects.toMatchObject(
        arriving,
      );
      const file = server.put('growing.bin', LARGE);
      const grow = interruptedBy(() => appendFileSync(file, 'more'));
      await expect(client.read('growing.bin', grow)).rejects.toMatchObject(arriving);
    });

    test('downloads that are given up leave no connection taken', async () => {
      server.put('large.bin', LARGE);
      const client = clientOf(server);
      for (let times = 0; times < 4; times++)
        await client.read('large.bin', (body) => body[Symbol.asyncIterator]().next());
      const stop = new AbortController();
      const abort = interruptedBy(() => stop.abort(new Error('Stopped')));
      await expect(client.read('large.bin', abort, { signal: stop.signal })).rejects.toThrow(
        'Stopped',
      );
      expect(await client.read('a.txt')).toBe('first');
    });

    test('a download resumes after the server is killed, unless the file was replaced', async () => {
      server.put('large.bin', LARGE);
      const client = clientOf(server);
      const crash = (meanwhile) =>
        interruptedBy(() =>
          server
            .kill()
            .then(meanwhile)
            .then(() => server.restart()),
        );
      const before = server.logins;
      expect((await client.read('large.bin', crash())).equals(LARGE)).toBe(true);
      expect(server.logins - before).toBe(2);
      const replace = () =>
        server.put('large.bin', Buffer.alloc(LARGE.length), new Date('2021-01-01'));
      await expect(client.read('large.bin', crash(replace))).rejects.toThrow(
        /still being uploaded/,
      );
    });

    test('a listing throws if the server is killed half-way, and a dead server is an outage', async () => {
      for (let number = 0; number < 500; number++) server.put(`many/${number}.txt`, 'a');
      const client = clientOf(server);
      expect(await client.list('many/')).toHaveLength(500);
      let killed;
      const reset = client.list('many/', (count) => {
        if (count === 10) killed = server.killAtNextRequest();
      });
      await expect(reset).rejects.toMatchObject({ name: 'UnreachableError' });
      await killed;
      await server.restart();
      const listing = client.list('many/', (count) => count === 10 && server.kill());
      await expect(listing).rejects.toMatchObject({ name: 'UnreachableError' });
      await expect(client.read('a.txt')).rejects.toMatchObject(
        failure('UnreachableError', /refused/),
      );
    });
  });

  test.each(['sftp', 'ftps'])(
    '%s signs in only to a pinned server, and says what to pin',
    async (protocol) => {
      const server = await VendorServer.start(protocol);
      server.put('a.txt', 'first');
      const read = (hostKey) =>
        clientOf(server, { login: { ...server.login, hostKey } }).read('a.txt');
      const { name, message } = await read(undefined).catch((error) => error);
      expect({ name, message }).toEqual(failure('PermanentError', /is not pinned/));
      await expect(clientOf(server, { login: null }).read('a.txt')).rejects.toThrow(message);
      await expect(read('SHA256:other')).rejects.toMatchObject(
        failure('PermanentError', /not the pinned one/),
      );
      expect(server.logins).toBe(0);
      expect(await read(/hostKey: "(.*?)"/.exec(message)[1])).toBe('first');
    },
  );

  test("SFTP takes a private key, and any one of the server's own keys as the pin", async () => {
    const server = await VendorServer.start('sftp');
    server.put('a.txt', 'first');
    const login = { username: 'shop', passphrase: 'hush', hostKey: server.fingerprintOf('ecdsa') };
    const read = (more) => clientOf(server, { login: { ...login, ...more } }).read('a.txt');
    for (const privateKey of ['./user', readFileSync(server.file('user'), 'utf8')])
      expect(await read({ privateKey })).toBe('first');
    for (const more of [{ privateKey: 'user.pub' }, { privateKey: 'user', passphrase: 'wrong' }])
      await expect(read(more)).rejects.toThrow(/`privateKey` for 127.0.0.1 cannot be read/);
  });

  test('FTP ignores the address that a server names for data, and keeps within its limit', async () => {
    const settings = ['cmds_denied=EPSV', 'pasv_address=127.0.0.2', 'max_per_ip=1'];
    const server = await VendorServer.start('ftp', settings);
    server.put('a.txt', 'first');
    const client = clientOf(server);
    expect(await Promise.all([1, 2, 3].map(() => client.read('a.txt')))).toEqual(
      Array(3).fill('first'),
    );
  });

  test('a mix-up of FTP and FTPS is named, and FTPS never falls back', async () => {
    const [plain, secure] = await Promise.all(['ftp', 'ftps'].map((it) => VendorServer.start(it)));
    const login = { username: 'ftp', password: PASSWORD };
    await expect(
      clientOf(plain, { login }).list(plain.url.replace('ftp:', 'ftps:')),
    ).rejects.toThrow(/offers no TLS/);
    await expect(
      clientOf(secure, { login }).list(secure.url.replace('ftps:', 'ftp:')),
    ).rejects.toThrow(/ftps:\/\//);
  });
});
