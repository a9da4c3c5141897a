import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Evidence } from './record.ts';

/** So that on a fast machine, too, a fault finds steps under way. */
const DELAY_MS = 400;

const TAGGED = { choices: [{ message: { content: '{"tags":["boat"],"description":"A boat."}' } }] };

/** Stands in for a vendor's files, a vision model and a subscriber. */
export async function startNeighbours(
  images: Buffer[],
): Promise<{ url: string; received: Evidence['received'] }> {
  const received: Evidence['received'] = [];
  const server = createServer((request, response) => {
    const [, role, number] = request.url?.split('/') ?? [];
    text(request).then(
      async (body) => {
        await sleep(DELAY_MS);
        if (role === 'files') return response.end(images[Number(number)]);
        if (role === 'events') received.push(JSON.parse(body) as Evidence['received'][number]);
        return response.setHeader('content-type', 'application/json').end(JSON.stringify(TAGGED));
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, received };
}
