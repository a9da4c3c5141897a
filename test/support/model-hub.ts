import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import path from 'node:path';
import { afterAll } from '@jest/globals';

const stops = [];
afterAll(() => stops.forEach((stop) => stop()));

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  stops.push(stop);
  return { url: `http://127.0.0.1:${server.address().port}`, stop };
}

/**
 * Serves a folder below `prefix`, with ranges as the hub has them. `hub.sendWeights` can be made to
 * misbehave, and `hub.starts` has the offset of each request for weights.
 */
export async function startModelHub(prefix, folder) {
  const hub = { requests: 0, starts: [], knowsRanges: true, sendWeights: sendWhole };
  const server = createServer(({ url, headers }, response) => {
    hub.requests++;
    const file = path.join(folder, url.replace(`/${prefix}/`, ''));
    if (!existsSync(file)) return response.writeHead(404).end();
    const bytes = readFileSync(file);
    if (!file.endsWith('.safetensors')) return sendWhole(response, bytes);
    const start = hub.knowsRanges ? Number(/^bytes=(\d+)-$/.exec(headers.range)?.[1] ?? 0) : 0;
    hub.starts.push(start);
    if (start > 0) {
      response.statusCode = 206;
      response.setHeader('content-range', `bytes ${start}-${bytes.length - 1}/${bytes.length}`);
    }
    hub.sendWeights(response, bytes.subarray(start));
  });
  return Object.assign(hub, await listen(server));
}

export function sendWhole(response, bytes) {
  response.setHeader('content-length', bytes.length).end(bytes);
}

export function sendStart(response, bytes, then, length = 100) {
  response.setHeader('content-length', bytes.length).write(bytes.subarray(0, length), then);
}

/** A proxy that tunnels to servers on loopback, and lists them. */
export async function startProxy() {
  const tunnels = [];
  const server = createServer().on('connect', ({ url }, client) => {
    tunnels.push(url);
    const onward = connect(Number(url.split(':')[1]), '127.0.0.1', () => {
      client.write('HTTP/1.1 200 Connection established\r\n\r\n');
      client.pipe(onward).pipe(client);
    });
    for (const socket of [client, onward]) socket.on('error', () => {}).unref();
  });
  return { tunnels, ...(await listen(server)) };
}
