import { connect } from 'node:net';

/**
 * Sends requests over kept connections until `next` gives no more, and returns how many were answered. An
 * HTTP library would cost more than a bare server does, and so would flatter whatever is compared with one.
 */
export async function sendAll(
  port: number,
  connections: number,
  next: () => string | undefined,
): Promise<number> {
  let answered = 0;
  const converse = (resolve: () => void, reject: (error: Error) => void): void => {
    let missing = 0;
    const buffer = Buffer.alloc(2 ** 18);
    const socket = connect({ host: '127.0.0.1', port, onread: { buffer, callback: take } }, ask);
    socket.on('error', reject).on('close', resolve);

    function ask(): void {
      const url = next();
      if (url) socket.write(`GET ${url} HTTP/1.1\r\nhost: localhost\r\n\r\n`);
      else socket.destroy();
    }

    function take(bytes: number): boolean {
      if (missing === 0) {
        const head = buffer.toString('latin1', 0, buffer.indexOf('\r\n\r\n') + 4);
        const length = /^HTTP\/1.1 200[^]*content-length: (\d+)/i.exec(head)?.[1];
        if (!length) socket.destroy(new Error(`No picture came: ${head}`));
        missing = head.length + Number(length);
      }
      missing -= bytes;
      if (missing === 0) {
        answered++;
        ask();
      }
      return true;
    }
  };
  await Promise.all(Array.from({ length: connections }, () => new Promise<void>(converse)));
  return answered;
}
