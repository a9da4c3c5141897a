import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { codeOf, PermanentError } from './errors.ts';

/** Throws a message that names the setting to change, if the port cannot be listened on. */
export async function requireFreePort(host: string, port: number, setting: string): Promise<void> {
  const probe = createServer().listen(port, host);
  try {
    await once(probe, 'listening');
  } catch (error) {
    const code = codeOf(error);
    throw new PermanentError(
      code === 'EADDRINUSE'
        ? `Port ${port} on ${host} is in use. Stop what is using it, or change ${setting}.`
        : `Cannot listen on ${host}:${port} (${code}). Check MILLRACE_HOST and ${setting}.`,
      { cause: error },
    );
  }
  await new Promise((resolve) => probe.close(resolve));
}

/** Finds a free loopback port such that the port `offset` above it is free too. */
export async function findFreePort(offset = 0): Promise<number> {
  for (;;) {
    // Stay below the ephemeral range, where the system could assign the port before we use it.
    // Stay above 10080, to which `fetch` and browsers refuse to connect.
    const port = randomInt(10_100, 30_000);
    try {
      await requireFreePort('127.0.0.1', port, '');
      await requireFreePort('127.0.0.1', port + offset, '');
      return port;
    } catch (error) {
      if (codeOf(error) !== 'EADDRINUSE') throw error;
    }
  }
}
