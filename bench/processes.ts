import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';

// What Linux tells of a process and of all below it.

type Pid = number | undefined;

const MS_A_TICK = 10;

export const aboutProcess = (pid: Pid, file: string): Promise<string> =>
  readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');

export async function childrenOf(pid: Pid): Promise<number[]> {
  return (await aboutProcess(pid, `task/${pid}/children`)).split(' ').filter(Boolean).map(Number);
}

async function sumOver(pid: Pid, measure: (pid: Pid) => Promise<number>): Promise<number> {
  let total = await measure(pid);
  for (const child of await childrenOf(pid)) total += await sumOver(child, measure);
  return total;
}

/** The resident memory of the process alone, in megabytes. */
export async function ownMemoryOf(pid: Pid): Promise<number> {
  return Number(/VmRSS:\s+(\d+)/.exec(await aboutProcess(pid, 'status'))?.[1] ?? 0) / 1024;
}

export function memoryOf(pid: Pid): Promise<number> {
  return sumOver(pid, ownMemoryOf);
}

/** User and system time so far, in milliseconds, with that of children that have ended. */
export function cpuOf(pid: Pid): Promise<number> {
  return sumOver(pid, async (each) => {
    const afterName = (await aboutProcess(each, 'stat')).replace(/^.*\) /s, '').split(' ');
    return afterName.slice(11, 15).reduce((ms, ticks) => ms + Number(ticks) * MS_A_TICK, 0);
  });
}

export async function end(child: ChildProcess, signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
  if (child.kill(signal)) await once(child, 'exit');
}
