import { once } from 'node:events';
import { connect } from 'node:net';
import { afterEach, expect, jest, test } from '@jest/globals';
import fastify from 'fastify';
import { sendProblem } from '../../src/http/problems.ts';

afterEach(() => jest.useRealTimers());

test('a sender that is refused gets its answer while it writes, and may not write for ever', async () => {
  const app = fastify().setErrorHandler(sendProblem);
  await app.post('/', () => 'read').listen({ host: '127.0.0.1', port: 0 });
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate', 'queueMicrotask'] });

  const socket = connect(app.server.address().port, '127.0.0.1').on('error', () => {});
  const closed = new Promise((resolve) => socket.on('close', resolve));
  socket.write(
    `POST / HTTP/1.1\r\nhost: a\r\ncontent-type: text/plain\r\ncontent-length: ${2 ** 40}\r\n\r\n`,
  );
  expect(String(await once(socket, 'data'))).toMatch(/^HTTP\/1.1 413/);
  const failure = await new Promise((resolve) => socket.write(Buffer.alloc(2 ** 25), resolve));
  expect(failure).toBeFalsy();

  jest.advanceTimersByTime(30_000);
  await closed;
  await app.close();
});
