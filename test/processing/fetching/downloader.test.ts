import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { inspect } from 'node:util';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { afterEach, describe, expect, test } from '@jest/globals';
import { decodeBody } from '../../../src/processing/fetching/content-encoding.ts';
import {
  createDownloader,
  fetchConfigSchema,
} from '../../../src/processing/fetching/downloader.ts';
import { startFileServer } from '../../support/file-server.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { until } from '../../support/until.ts';

const FILE = randomBytes(200_000);
const opened = [];

afterEach(() => Promise.all(opened.splice(0).map((thing) => thing.close())));

async function serve(handler) {
  const server = await startFileServer(handler);
  opened.push(server);
  return server.url;
}

async function listen(server, port = 0, host = '127.0.0.1') {
  await once(server.listen(port, host), 'listening');
  opened.push(server);
  return server.address().port;
}

const answering = (status, headers, body) =>
  serve((_, response) => response.writeHead(status, headers).end(body));

function download(url, { maxBytes = FILE.length, signal, consume = buffer, ...config } = {}) {
  const downloader = createDownloader(
    fetchConfigSchema.parse({ allowHosts: ['127.0.0.1'], ...config }),
  );
  opened.push(downloader);
  return downloader.download(url, { maxBytes, signal }, consume);
}

/** Downloads with secrets in the URL, which the error and its causes must not repeat. */
async function expectFailure(url, options, name, message) {
  const secretUrl = `${url.replace('://', '://SECRET:SECRET@')}/a.jpg?sig=SECRET`;
  const error = await download(secretUrl, options).catch((thrown) => thrown);
  expect([error.name, error.message]).toEqual([name, expect.stringMatching(message)]);
  expect(inspect(error, { depth: 5 })).not.toContain('SECRET');
  return error;
}

describe('the address guard', () => {
  test.each(['127.0.0.1', 'localhost', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]'])(
    'by default refuses %s without connecting',
    async (host) => {
      let connections = 0;
      const server = http.createServer((_, response) => response.end());
      const port = await listen(server.on('connection', () => (connections += 1)));
      const defaults = { allowHosts: undefined };
      await expectFailure(`http://${host}:${port}`, defaults, 'PermanentError', /fetch.allowHosts/);
      expect(connections).toBe(0);
    },
  );

  test('accepts a name that resolves to a listed address', async () => {
    const url = await answering(200, {}, 'ok');
    expect(String(await download(url.replace('127.0.0.1', 'localhost')))).toBe('ok');
  });

  test('judges each redirect', async () => {
    const asked = [];
    const handler = (request, response) => {
      asked.push(request.headers.host);
      response.writeHead(302, { location: `http://127.0.0.1:${port}/inner` }).end();
    };
    const port = await listen(http.createServer(handler));
    // Where there is IPv6, localhost may lead to either loopback address.
    await listen(http.createServer(handler), port, '::1').catch(() => {});
    const options = { allowHosts: ['localhost'] };
    await expectFailure(`http://localhost:${port}`, options, 'PermanentError', /fetch.allowHosts/);
    expect(asked).toEqual([`localhost:${port}`]);
  });

  test.each(['ftp://127.0.0.1', 'file://', 'http://['])('refuses %s', async (url) => {
    await expectFailure(url, {}, 'PermanentError', /http or https/);
    const redirecting = await answering(302, { location: `${url}/a?SECRET` });
    await expectFailure(redirecting, {}, 'PermanentError', /http or https/);
  });
});

describe('redirects', () => {
  test('carry credentials within their origin only', async () => {
    const seen = [];
    const handler = (request, response) => {
      seen.push(request.headers.authorization);
      const location = { '/1': `${home}/2`, '/2': `${away}/3`, '/3': `${home}/4` }[request.url];
      response.writeHead(location ? 307 : 200, location ? { location } : {}).end();
    };
    const home = await serve(handler);
    const away = await serve(handler);
    await download(`${home.replace('://', '://me:p%40ss%@')}/1`);
    const basic = `Basic ${btoa('me:p@ss%')}`;
    expect(seen).toEqual([basic, basic, undefined, undefined]);
  });

  test('may be relative, and in raw UTF-8', async () => {
    const url = await serve((request, response) => {
      if (request.url !== '/a/b') return response.end(decodeURIComponent(request.url));
      response.writeHead(301, { location: Buffer.from('é.jpg').toString('latin1') }).end();
    });
    expect(String(await download(`${url}/a/b`))).toBe('/a/é.jpg');
  });

  test('are limited', async () => {
    let requests = 0;
    const url = await serve((_, response) => {
      response.writeHead(302, { location: `/${(requests += 1)}?SECRET` }).end();
    });
    await expectFailure(url, { maxRedirects: 2 }, 'PermanentError', /fetch.maxRedirects/);
    expect(requests).toBe(3);
  });
});

describe('the body', () => {
  test.each([
    ['identity', (data) => data],
    ['UTF-8', (data) => data],
    ['GZIP', gzipSync],
    ['deflate', deflateSync],
    ['gzip, br', (data) => brotliCompressSync(gzipSync(data))],
  ])('is the file itself under Content-Encoding %s', async (coding, encode) => {
    const url = await answering(200, { 'content-encoding': coding }, encode(FILE));
    expect(FILE.equals(await download(url))).toBe(true);
  });

  test.each([{}, { 'content-length': FILE.length * 10 }])(
    'reaches a slow consumer whole when the server hangs up after it (%j)',
    async (headers) => {
      const large = Buffer.concat(Array(10).fill(FILE));
      const url = await answering(200, { connection: 'close', ...headers }, large);
      const consume = async (body) => {
        const chunks = [];
        for await (const chunk of body) chunks.push(await nextTurn(chunk));
        return Buffer.concat(chunks);
      };
      expect(large.equals(await download(url, { consume, maxBytes: large.length }))).toBe(true);
    },
  );

  test('is refused on its Content-Length, before any of it comes', async () => {
    const url = await serve((_, response) => {
      response.writeHead(200, { 'content-length': 1025 }).flushHeaders();
    });
    await expectFailure(url, { maxBytes: 1024 }, 'PermanentError', /limit of 1KB/);
  });

  test.each([
    ['streams past the limit', {}, Buffer.alloc(FILE.length + 1), /limit/],
    ['inflates past it', { 'content-encoding': 'gzip' }, gzipSync(Buffer.alloc(1e7)), /limit/],
    ['cannot be decoded', { 'content-encoding': 'zstd' }, 'x', /Content-Encoding/],
  ])('is refused if it %s', async (_, headers, body, message) => {
    await expectFailure(await answering(200, headers, body), {}, 'PermanentError', message);
  });

  test.each([
    ['its length', 'Content-Length: 10\r\n\r\nabc'],
    ['its length, on a closing connection', 'Connection: close\r\nContent-Length: 10\r\n\r\nabc'],
    ['its last chunk', 'Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n'],
    [
      'its last chunk, on a closing connection',
      'Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n',
    ],
    [
      'its gzip stream',
      `Content-Encoding: gzip\r\n\r\n${gzipSync(FILE).toString('latin1', 0, 99)}`,
    ],
  ])('is an error if it stops short of %s', async (_, rest) => {
    const url = await serve(({ socket }) => socket.end(`HTTP/1.1 200 OK\r\n${rest}`, 'latin1'));
    await expectFailure(url, {}, 'Error', /cut short/);
  });

  test('is an error, and ends no process, if its damage is met before it is read', async () => {
    const body = Readable.from([gzipSync(FILE).subarray(0, 99)]);
    const decoded = decodeBody('It', body, 'gzip');
    await until('the damage to be met', () => decoded.closed);
    await expect(buffer(decoded)).rejects.toThrow('unexpected end of file');
  });
});

describe('failures', () => {
  test.each([
    [404, 'PermanentError'],
    [500, 'Error'],
    [206, 'Error'],
    [302, 'Error'],
  ])('status %i is a %s', async (status, name) => {
    await expectFailure(await answering(status, {}, 'no'), {}, name, `answered ${status}`);
  });

  test('a busy server says when to come back', async () => {
    const url = await answering(503, { 'retry-after': '7' });
    expect((await expectFailure(url, {}, 'UnreachableError', /503/)).retryAfterMs).toBe(7000);
  });

  test('a dropped connection', async () => {
    const url = await serve(({ socket }) => socket.destroy());
    await expectFailure(url, {}, 'UnreachableError', /cannot be reached/);
  });

  test('an answer that is not HTTP', async () => {
    const url = await serve((request) => request.socket.end(`What is ${request.url}?`));
    await expectFailure(url, {}, 'Error', /no usable answer/);
  });

  test('a self-signed certificate', async () => {
    const file = path.join(scratchFolder(), 'server.pem');
    const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost'.split(' ');
    execFileSync('openssl', [...request, '-keyout', `${file}.key`, '-out', file], {
      stdio: 'pipe',
    });
    const identity = { key: readFileSync(`${file}.key`), cert: readFileSync(file) };
    const port = await listen(https.createServer(identity));
    await expectFailure(`https://127.0.0.1:${port}`, {}, 'PermanentError', /certificate/);
  });

  test('a handshake that never ends', async () => {
    const url = `https://127.0.0.1:${await listen(net.createServer((socket) => socket.resume()))}`;
    await Promise.all([
      expectFailure(url, { connectTimeout: '100ms' }, 'UnreachableError', /timed out/),
      expectFailure(url, { connectTimeout: '1s', overallTimeout: '50ms' }, 'Error', /overall/),
    ]);
  });

  test('silence, before the answer or within it', async () => {
    const urls = [await serve(() => {}), await serve((_, response) => response.write('a'))];
    await Promise.all(
      urls.map((url) => expectFailure(url, { readTimeout: '100ms' }, 'Error', /fetch.readTimeout/)),
    );
  });

  test('a download that outlasts the overall timeout', async () => {
    const url = await serve((_, response) => response.write('a'));
    await expectFailure(url, { overallTimeout: '200ms' }, 'Error', /fetch.overallTimeout/);
  });
});

describe('the caller', () => {
  const reason = Object.assign(new Error('mine'), { code: 'ECONNRESET' });

  test.each([{}, { 'content-encoding': 'gzip' }])(
    'gets its own error back, and the connection is let go (%j)',
    async (headers) => {
      let closed = false;
      const url = await serve((_, response) => {
        response.on('close', () => (closed = true));
        response.writeHead(200, headers).flushHeaders();
      });
      await expect(download(url, { consume: () => Promise.reject(reason) })).rejects.toBe(reason);
      await until('the connection to close', () => closed);
    },
  );

  test.each(['before', 'waiting', 'reading'])('can abort: %s', async (moment) => {
    const controller = new AbortController();
    if (moment === 'before') controller.abort(reason);
    const url = await serve((_, response) => {
      if (moment === 'waiting') controller.abort(reason);
      else response.write('a');
    });
    const consume = async (body) => {
      for await (const chunk of body) if (chunk.length > 0) controller.abort(reason);
    };
    await expect(download(url, { signal: controller.signal, consume })).rejects.toBe(reason);
  });
});
