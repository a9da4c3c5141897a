import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import sharp from 'sharp';

/** Another for each number, and next to no work. */
export function smallImage(number: number): Promise<Buffer> {
  const background = { r: number % 256, g: (number >> 8) % 256, b: 128 };
  return sharp({ create: { width: 64, height: 48, channels: 3, background } })
    .png()
    .toBuffer();
}

/** Serves numbered files on loopback. */
export class Vendor {
  readonly #server: Server;

  private constructor(server: Server) {
    this.#server = server;
  }

  static async start(fileOf: (number: number) => Promise<Buffer> | Buffer): Promise<Vendor> {
    const server = createServer(({ url = '' }, response) => {
      void Promise.resolve(fileOf(Number(url.slice(1)))).then((file) => response.end(file));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return new Vendor(server);
  }

  urlOf(number: number): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/${number}`;
  }

  /** Lists `count` of its files in `feed.jsonl`. */
  async writeFeed(folder: string, first: number, count: number): Promise<void> {
    const ids = Array.from({ length: count }, (_, index) => first + index);
    const lines = ids.map((id) => `${JSON.stringify({ id, url: this.urlOf(id) })}\n`);
    await writeFile(path.join(folder, 'feed.jsonl'), lines.join(''));
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }
}
