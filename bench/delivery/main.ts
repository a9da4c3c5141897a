import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import pg from 'pg';
import { glob } from 'tinyglobby';
import { findFreePort } from '../../src/platform/ports.ts';
import { medianRun, rounded, sum, timed } from '../figures.ts';
import { cpuByProcess, end } from '../processes.ts';
import { Stack, until } from '../stack.ts';
import { flood } from './flood.ts';
import { sendAll } from './load.ts';

export interface DeliveryOptions {
  photos: string;
  database?: string;
  storage?: string;
}

const MOST_PHOTOS = 16;
const WIDTHS = [200, 400, 600, 800];
/** Wider than the default preview of an upright photo, which is then made from its original. */
const LARGE_WIDTHS = [1200];
const CONNECTIONS = { first: 8, repeats: 64 };
const ROUNDS = 3;
const ROUND_MS = 2000;
/** A count and not a time, so that the compiler has finished with the hot code on a busy machine too. */
const WARM_UP_REQUESTS = 20_000;

interface Server {
  port: number;
  /** The processes whose CPU counts, with their children. */
  pids(): Promise<(number | undefined)[]>;
}

interface Figures {
  perSecond: number;
  cpuMs: number;
}

/** First requests against ipx, repeats against a bare server, and a flood of large pictures. */
export async function benchDelivery(options: DeliveryOptions): Promise<void> {
  const { database = '', storage = '' } = options;
  const originals = await readPhotos(options.photos);
  const stack = await Stack.start(
    {
      tagging: { type: 'none' },
      approval: [{ auto: true }],
      delivery: { access: 'public' },
      galleries: { by: 'sku' },
    },
    { env: { DATABASE_URL: database, MILLRACE_STORAGE: storage } },
  );
  const rivals: ChildProcess[] = [];

  async function startRival(kind: 'ipx' | 'bare', files: Buffer[]): Promise<Server> {
    const [folder, port] = [path.join(stack.folder, kind), await findFreePort()];
    await mkdir(folder);
    for (const [index, file] of files.entries())
      await writeFile(path.join(folder, `${index}.jpg`), file);
    const child = fork(new URL('rival-process.js', import.meta.url), [kind, folder, String(port)]);
    rivals.push(child);
    await once(child, 'message');
    return { port, pids: () => Promise.resolve([child.pid]) };
  }

  try {
    const ids = await takeIn(stack, originals);
    const millrace: Server = {
      port: stack.settings.MILLRACE_PORT,
      pids: async () => [stack.server.pid, ...(database ? await backendsOf(database) : [])],
    };
    const ipx = await startRival('ipx', originals);

    const ours = (format: string, widths: number[]): string[] =>
      widths.flatMap((width) => ids.map((id) => `/media/${id}?width=${width}&format=${format}`));
    const theirs = (format: string, widths: number[]): string[] =>
      widths.flatMap((width) => ids.map((_, at) => `/w_${width},f_${format},q_80/${at}.jpg`));
    // Both start their processes and threads on a size that is not measured.
    await eachOnce(millrace, ours('jpeg', [100]));
    await eachOnce(ipx, theirs('jpeg', [100]));
    const first: Record<string, object> = {};
    for (const format of ['jpeg', 'webp']) {
      for (const widths of [WIDTHS, LARGE_WIDTHS]) {
        const own = await eachOnce(millrace, ours(format, widths));
        const other = await eachOnce(ipx, theirs(format, widths));
        first[`first, ${format} ${widths.join()}`] = compared(own, 'ipx', other);
      }
    }

    const urls = ours('webp', WIDTHS);
    const bodyAt = async (url: string): Promise<Buffer> =>
      Buffer.from(await (await fetch(stack.url + url)).arrayBuffer());
    const bare = await startRival('bare', await Promise.all(urls.map(bodyAt)));
    const bareUrls = urls.map((_, at) => `/${at}.jpg`);
    const rounds: [own: Figures, bare: Figures][] = [];
    await warmUp(millrace, urls);
    await warmUp(bare, bareUrls);
    while (rounds.length < ROUNDS)
      rounds.push([await repeatedly(millrace, urls), await repeatedly(bare, bareUrls)]);
    const [own, other] = medianRun(rounds, ([a, b]) => a.perSecond / b.perSecond);

    const repeats = compared(own, 'bare', other);
    const flooded = await flood(stack, ids, originals[0] as Buffer);
    for (const [name, figures] of Object.entries({ ...first, repeats, flood: flooded }))
      console.log(`${name}: ${rounded(figures)}`);
  } finally {
    for (const rival of rivals) await end(rival);
    await stack.stop();
  }
}

async function readPhotos(cwd: string): Promise<Buffer[]> {
  const files = await glob('*.{jpg,jpeg}', { cwd, absolute: true, caseSensitiveMatch: false });
  if (files.length === 0) throw new Error(`There is no JPEG photo in ${cwd}.`);
  const chosen = files.sort().slice(0, MOST_PHOTOS);
  return Promise.all(chosen.map((file) => readFile(file)));
}

async function takeIn(stack: Stack, photos: Buffer[]): Promise<string[]> {
  const worker = stack.run('worker');
  const ids: string[] = [];
  for (const [index, photo] of photos.entries()) {
    const metadata = JSON.stringify({ sku: `P-${index >> 2}`, position: index, copyright: 'Shop' });
    ids.push((await stack.upload(photo, `${index}.jpg`, { metadata })).id);
  }
  await until(async () => (await stack.count({ status: 'approved' })) >= ids.length, 500);
  await end(worker);
  return ids;
}

/** The processes that answer Millrace's queries. Their CPU can be read if Postgres is on this machine. */
async function backendsOf(database: string): Promise<number[]> {
  const client = new pg.Client(database);
  await client.connect();
  const query = client.query<{ pid: number }>(`select pid from pg_stat_activity
    where datname = current_database() and application_name = 'millrace'`);
  return (await query.finally(() => client.end())).rows.map(({ pid }) => pid);
}

function eachOnce(server: Server, urls: string[]): Promise<Figures> {
  const left = [...urls];
  return measure(server, CONNECTIONS.first, () => left.shift());
}

async function warmUp({ port }: Server, urls: string[]): Promise<void> {
  let left = WARM_UP_REQUESTS;
  await sendAll(port, CONNECTIONS.repeats, () =>
    left > 0 ? urls[--left % urls.length] : undefined,
  );
}

function repeatedly(server: Server, urls: string[]): Promise<Figures> {
  let [sent, endsAt] = [0, 0];
  return measure(server, CONNECTIONS.repeats, () => {
    endsAt ||= performance.now() + ROUND_MS;
    return performance.now() < endsAt ? urls[sent++ % urls.length] : undefined;
  });
}

async function measure(
  server: Server,
  connections: number,
  next: () => string | undefined,
): Promise<Figures> {
  const read = async (): Promise<Record<string, number>> =>
    cpuByProcess((await server.pids()).map((pid) => [String(pid), pid]));
  const before = await read();
  const [ms, requests] = await timed(() => sendAll(server.port, connections, next));
  // The embedded Temporal takes no part in a request.
  const used = Object.entries(await read()).filter(([kind]) => kind !== 'temporal');
  const cpuMs = sum(used.map(([kind, total]) => total - (before[kind] ?? 0)));
  return { perSecond: (1000 * requests) / ms, cpuMs: cpuMs / requests };
}

/** Both ratios are above 1 where Millrace is the faster. */
function compared(millrace: Figures, name: string, other: Figures): object {
  const ratio = millrace.perSecond / other.perSecond;
  return { millrace, [name]: other, ratio, ratioByCpu: other.cpuMs / millrace.cpuMs };
}
