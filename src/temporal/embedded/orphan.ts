import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

/**
 * Ends the server that a killed `millrace dev` left running. Process ids are reused, so the process
 * counts as ours only if its command line names our database.
 */
export async function endOrphan(pidFile: string, databaseFile: string): Promise<void> {
  const pid = Number(await readFile(pidFile, 'utf8').catch(() => ''));
  const isRunning = async (): Promise<boolean> => (await commandLine(pid)).includes(databaseFile);
  if (!pid || !(await isRunning())) return;
  process.kill(pid, 'SIGKILL');
  while (await isRunning()) await sleep(50);
}

async function commandLine(pid: number): Promise<string> {
  try {
    if (process.platform === 'linux') return await readFile(`/proc/${pid}/cmdline`, 'utf8');
    return (await promisify(execFile)('ps', ['-ww', '-o', 'args=', '-p', String(pid)])).stdout;
  } catch {
    // No such process. Windows has no `ps`, but it ends children with their parent.
    return '';
  }
}
