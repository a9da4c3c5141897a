import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { TLSSocket } from 'node:tls';
import { expect, test } from '@jest/globals';
import { postgresEngine } from '../../../src/storage/catalog/postgres.ts';

test('a certificate from an unknown authority is an error that names sslrootcert', async () => {
  const pem = execSync(
    'openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=db -keyout -',
    { stdio: 'pipe' },
  );
  // Postgres answers a client's first message with "S", and then speaks TLS.
  const server = createServer((socket) =>
    socket.once('data', () => {
      socket.write('S');
      new TLSSocket(socket, { isServer: true, key: pem, cert: pem }).on('error', () => {});
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { db } = postgresEngine(
    `postgres://a@127.0.0.1:${server.address().port}/a?sslmode=require`,
  );
  const query = () => db.selectFrom('assets').selectAll().execute();
  await expect(query()).rejects.toThrow(/self.signed certificate.*sslrootcert=FILE/);
  server.close();
  await expect(query()).rejects.toThrow(/ECONNREFUSED [\d.:]+$/);
  await db.destroy();
});
