import { execFile, fork, type ChildProcess } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { Webhook } from 'standardwebhooks';
import type { AssetView } from '../src/assets/views/asset-schema.ts';
import { createClient, type Client } from '../src/client/client.ts';
import { installedFile } from '../src/platform/installation.ts';
import { findFreePort } from '../src/platform/ports.ts';
import { readSettings, type Settings } from '../src/platform/settings.ts';
import { end } from './processes.ts';

interface StackOptions {
  folder?: string;
  env?: NodeJS.ProcessEnv;
  /** The `bin/millrace.js` of another built checkout, to run in place of this one. */
  program?: string;
}

/** An embedded Millrace in a temporary folder, as shipped, with its worker under the caller's hand. */
export class Stack {
  readonly folder: string;
  readonly settings: Settings;
  readonly api: Client;
  /** With Temporal as its child. */
  server: ChildProcess;
  readonly url: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #program: string;
  readonly #children: ChildProcess[] = [];

  private constructor(folder: string, env: NodeJS.ProcessEnv, program: string) {
    this.folder = folder;
    this.#program = program;
    this.#env = env;
    this.settings = readSettings(env);
    this.url = `http://127.0.0.1:${env.MILLRACE_PORT}`;
    this.api = createClient({ url: this.url, token: env.MILLRACE_ADMIN_TOKEN ?? '' });
    this.server = this.restartServer();
  }

  static async start(
    config: object,
    { folder, env, program = installedFile('bin/millrace.js') }: StackOptions = {},
  ): Promise<Stack> {
    folder ??= await mkdtemp(path.join(tmpdir(), 'millrace-bench-'));
    await writeFile(path.join(folder, 'millrace.yaml'), JSON.stringify(config));
    const stack = new Stack(
      folder,
      {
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
      },
      program,
    );
    await until(() => {
      if (stack.server.exitCode !== null) throw new Error('Millrace did not start.');
      return stack.api.call('GET', '/imports').catch(() => false);
    });
    return stack;
  }

  run(...args: string[]): ChildProcess {
    const stdio = ['ignore', 'ignore', 'inherit', 'ipc'] as const;
    const child = fork(this.#program, args, {
      env: this.#env,
      stdio: [...stdio],
    });
    this.#children.push(child);
    return child;
  }

  /** Runs a command to its end, and gives the JSON that it prints. */
  async command<Result>(...args: string[]): Promise<Result> {
    const run = promisify(execFile)(process.execPath, [this.#program, ...args], { env: this.#env });
    return JSON.parse((await run).stdout) as Result;
  }

  restartServer(): ChildProcess {
    return (this.server = this.run('dev', '--no-worker'));
  }

  /** Starts a worker, and waits until it has told the catalog that it polls. */
  async readyWorker(): Promise<ChildProcess> {
    const catalog = new Database(path.join(this.folder, 'catalog.db'), { readonly: true });
    const ids = (): unknown[] =>
      catalog
        .prepare(`select id from processes where report ->> 'name' like 'worker%'`)
        .pluck()
        .all();
    const known = new Set(ids());
    const worker = this.run('worker');
    await until(() => ids().some((id) => !known.has(id)));
    catalog.close();
    return worker;
  }

  asset(id: string): Promise<AssetView> {
    return this.api.call('GET', `/assets/${id}`);
  }

  async upload(
    file: Uint8Array,
    name: string,
    fields: Record<string, string> = {},
  ): Promise<AssetView> {
    // By hand, since `FormData` would cost the machine more than the server does.
    const boundary = randomUUID();
    const part = (field: string): string =>
      `--${boundary}\r\ncontent-disposition: form-data; name="${field}"`;
    const head = Object.entries(fields).map(
      ([field, value]) => `${part(field)}\r\n\r\n${value}\r\n`,
    );
    const body = Buffer.concat([
      Buffer.from(`${head.join('')}${part('file')}; filename="${name}"\r\n\r\n`),
      file,
      Buffer.from(`\r\n--${boundary}--\r\n`),
    ]);
    const headers = { 'content-type': `multipart/form-data; boundary=${boundary}` };
    const { assets } = await this.api.call<{ assets: [AssetView] }>('POST', '/uploads', {
      headers,
      body,
    });
    return assets[0];
  }

  /** The upload webhook, signed and ready to send. */
  webhook(
    data: object,
    id: string = randomUUID(),
  ): { body: string; headers: Record<string, string> } {
    const sentAt = new Date();
    const body = JSON.stringify({ type: 'asset.uploaded', data });
    const signer = new Webhook(this.#env.MILLRACE_WEBHOOK_SECRET ?? '');
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(sentAt.getTime() / 1000)),
      'webhook-signature': signer.sign(id, sentAt, body),
    };
    return { body, headers };
  }

  async announce(data: object, id?: string): Promise<AssetView> {
    const response = await fetch(`${this.url}/webhooks/upload`, {
      method: 'POST',
      ...this.webhook(data, id),
    });
    if (!response.ok) throw new Error(await response.text());
    return ((await response.json()) as { assets: [AssetView] }).assets[0];
  }

  /** Waits until the asset has come to rest, which must be as asked. */
  async untilAwaiting(id: string): Promise<AssetView> {
    const asset = await until(async () => {
      const current = await this.asset(id);
      return current.status !== 'processing' && current;
    }, 50);
    if (asset.status === 'awaiting_approval') return asset;
    throw new Error(`${asset.name} is ${asset.status}: ${asset.error}`);
  }

  /** Waits until no run is open and nothing is left to publish, twice in a row. */
  async untilAtRest(): Promise<void> {
    const catalog = new Database(path.join(this.folder, 'catalog.db'), { readonly: true });
    const isBusy = catalog.prepare(`select 1 from versions where run_state = 'working'
      union all select 1 from publications where state in ('queued', 'started') limit 1`);
    let quietLooks = 0;
    await until(() => (quietLooks = isBusy.get() ? 0 : quietLooks + 1) === 2, 1000);
    catalog.close();
  }

  async count(query: Record<string, string>): Promise<number> {
    const sending = { query: { ...query, limit: 1, countTo: 10_000 } };
    return (await this.api.call<{ total: number }>('GET', '/assets', sending)).total;
  }

  async stop(): Promise<void> {
    for (const child of this.#children.reverse()) await end(child);
    await rm(this.folder, { recursive: true, force: true });
  }
}

export async function until<Result>(
  check: () => Promise<Result | false> | Result | false,
  everyMs = 100,
): Promise<Result> {
  for (; ; await sleep(everyMs)) {
    const result = await check();
    if (result !== false) return result;
  }
}
