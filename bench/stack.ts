import { fork, type ChildProcess } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { Webhook } from 'standardwebhooks';
import type { AssetView } from '../src/assets/asset-schema.ts';
import { ApiClient } from '../src/cli/api-client.ts';
import { readSettings, type Settings } from '../src/config/settings.ts';
import { installedFile } from '../src/installation.ts';
import { findFreePort } from '../src/ports.ts';

/** An embedded Millrace in a temporary folder, as shipped, with its worker under the caller's hand. */
export class Stack {
  readonly folder: string;
  readonly settings: Settings;
  readonly api: ApiClient;
  /** With Temporal as its child. */
  server: ChildProcess;
  readonly url: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #children: ChildProcess[] = [];

  private constructor(folder: string, env: NodeJS.ProcessEnv) {
    this.folder = folder;
    this.#env = env;
    this.settings = readSettings(env);
    this.url = `http://127.0.0.1:${env.MILLRACE_PORT}`;
    this.api = new ApiClient(this.url, env.MILLRACE_ADMIN_TOKEN ?? '');
    this.server = this.restartServer();
  }

  static async start(
    config: object,
    { folder, env }: { folder?: string; env?: NodeJS.ProcessEnv } = {},
  ): Promise<Stack> {
    folder ??= await mkdtemp(path.join(tmpdir(), 'millrace-bench-'));
    await writeFile(path.join(folder, 'millrace.yaml'), JSON.stringify(config));
    const stack = new Stack(folder, {
      ...process.env,
      DATABASE_URL: '',
      TEMPORAL_ADDRESS: '',
      MILLRACE_STORAGE: '',
      MILLRACE_DATA: folder,
      MILLRACE_CONFIG: path.join(folder, 'millrace.yaml'),
      MILLRACE_PORT: String(await findFreePort()),
      MILLRACE_TEMPORAL_PORT: String(await findFreePort(1000)),
      MILLRACE_ADMIN_TOKEN: randomUUID(),
      MILLRACE_WEBHOOK_SECRET: `whsec_${randomBytes(32).toString('base64')}`,
      MILLRACE_LOG_LEVEL: 'error',
      ...env,
    });
    await until(() => {
      if (stack.server.exitCode !== null) throw new Error('Millrace did not start.');
      return stack.api.call('GET', '/imports').catch(() => false);
    });
    return stack;
  }

  run(...args: string[]): ChildProcess {
    const stdio = ['ignore', 'ignore', 'inherit', 'ipc'] as const;
    const child = fork(installedFile('bin/millrace.js'), args, {
      env: this.#env,
      stdio: [...stdio],
    });
    this.#children.push(child);
    return child;
  }

  restartServer(): ChildProcess {
    return (this.server = this.run('dev', '--no-worker'));
  }

  /** Starts a worker, and waits until it has told the catalog that it polls. */
  async readyWorker(): Promise<ChildProcess> {
    const catalog = new Database(path.join(this.folder, 'catalog.db'), { readonly: true });
    const ids = (): unknown[] => catalog.prepare('select id from workers').pluck().all();
    const known = new Set(ids());
    const worker = this.run('worker');
    await until(() => ids().some((id) => !known.has(id)));
    catalog.close();
    return worker;
  }

  /** Sends the upload webhook. */
  async announce(data: object, id: string = randomUUID()): Promise<AssetView> {
    const sentAt = new Date();
    const body = JSON.stringify({ type: 'asset.uploaded', data });
    const signer = new Webhook(this.#env.MILLRACE_WEBHOOK_SECRET ?? '');
    const response = await fetch(`${this.url}/webhooks/upload`, {
      method: 'POST',
      body,
      headers: {
        'content-type': 'application/json',
        'webhook-id': id,
        'webhook-timestamp': String(Math.floor(sentAt.getTime() / 1000)),
        'webhook-signature': signer.sign(id, sentAt, body),
      },
    });
    if (!response.ok) throw new Error(await response.text());
    return ((await response.json()) as { assets: [AssetView] }).assets[0];
  }

  async stop(): Promise<void> {
    for (const child of this.#children.reverse()) if (child.kill()) await once(child, 'exit');
    await rm(this.folder, { recursive: true, force: true });
  }
}

const aboutProcess = (pid: number | undefined, file: string): Promise<string> =>
  readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');

/** Linux only. */
export async function childrenOf(pid: number | undefined): Promise<number[]> {
  return (await aboutProcess(pid, `task/${pid}/children`)).split(' ').filter(Boolean).map(Number);
}

/** The resident memory of a process and all below it, in megabytes. */
export async function memoryOf(pid: number | undefined): Promise<number> {
  let total = Number(/VmRSS:\s+(\d+)/.exec(await aboutProcess(pid, 'status'))?.[1] ?? 0) / 1024;
  for (const child of await childrenOf(pid)) total += await memoryOf(child);
  return total;
}

export async function until(check: () => unknown): Promise<void> {
  while (!(await check())) await sleep(100);
}

export async function timed<Result>(work: () => Promise<Result>): Promise<[number, Result]> {
  const start = performance.now();
  const result = await work();
  return [performance.now() - start, result];
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)] ?? NaN;
}

/** One line of JSON, with three significant digits for fractions. */
export function rounded(figures: object): string {
  return JSON.stringify(figures, (_, value: unknown) =>
    typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(3)) : value,
  );
}
