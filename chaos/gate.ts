import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Gate {
  /** The address that it was given, with its own port. */
  url: string;
  fail: (ms: number) => Promise<void>;
  hang: (ms: number) => Promise<void>;
}

/** A loopback proxy, through which a real service can be made to drop connections or fall silent. */
export async function gateTo(address: string): Promise<Gate> {
  const url = new URL(address);
  const [host, port] = [url.hostname, Number(url.port)];
  const sockets = new Set<Socket>();
  let state: 'open' | 'failing' | 'hanging' = 'open';

  function relay(from: Socket, to: Socket): void {
    sockets.add(from.unref());
    from.on('data', (chunk) => to.write(chunk)).on('error', () => to.destroy());
    from.on('close', () => sockets.delete(from) && to.end());
    if (state === 'hanging') from.pause();
  }

  const server = createServer({ noDelay: true }, (client) => {
    if (state === 'failing') return void client.destroy();
    const service = connect({ host, port, noDelay: true });
    relay(client, service);
    relay(service, client);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  url.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;

  async function shut(how: 'failing' | 'hanging', ms: number): Promise<void> {
    state = how;
    for (const socket of sockets) socket[how === 'failing' ? 'destroy' : 'pause']();
    await sleep(ms);
    state = 'open';
    for (const socket of sockets) socket.resume();
  }
  return {
    url: url.href.replace(/\/$/, ''),
    fail: (ms) => shut('failing', ms),
    hang: (ms) => shut('hanging', ms),
  };
}
