import { fork, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiClient } from '../src/cli/api-client.ts';
import { readSettings, type Settings } from '../src/config/settings.ts';
import { installedFile } from '../src/installation.ts';
import { findFreePort } from '../src/ports.ts';

/** An embedded Millrace in a temporary folder, as shipped, with its worker under the caller's hand. */
export class Stack {
  readonly folder: string;
  readonly settings: Settings;
  readonly api: ApiClient;
  readonly #env: NodeJS.ProcessEnv;
  readonly #children: ChildProcess[] = [];

  private constructor(folder: string, env: NodeJS.ProcessEnv) {
    this.folder = folder;
    this.#env = env;
    this.settings = readSettings(env);
    this.api = new ApiClient(
      `http://127.0.0.1:${env.MILLRACE_PORT}`,
      env.MILLRACE_ADMIN_TOKEN ?? '',
    );
  }

  static async start(config: object): Promise<Stack> {
    const folder = await mkdtemp(path.join(tmpdir(), 'millrace-bench-'));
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
      MILLRACE_LOG_LEVEL: 'error',
    });
    const dev = stack.run('dev', '--no-worker');
    while (!(await stack.api.call('GET', '/imports').catch(() => false))) {
      if (dev.exitCode !== null) throw new Error('Millrace did not start.');
      await sleep(200);
    }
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

  async stop(): Promise<void> {
    for (const child of this.#children.reverse()) if (child.kill()) await once(child, 'exit');
    await rm(this.folder, { recursive: true, force: true });
  }
}

/** The resident memory of a process and all below it, in megabytes. Linux only. */
export async function memoryOf(pid: number | undefined): Promise<number> {
  const read = (file: string): Promise<string> =>
    readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');
  let total = Number(/VmRSS:\s+(\d+)/.exec(await read('status'))?.[1] ?? 0) / 1024;
  for (const child of (await read(`task/${pid}/children`)).split(' ').filter(Boolean)) {
    total += await memoryOf(Number(child));
  }
  return total;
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
