import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { childrenOf, end } from '../bench/processes.ts';
import type { Stack } from '../bench/stack.ts';
import type { Faults } from './backends.ts';

/** Longer than a heartbeat's timeout and a workflow task's. */
const FREEZE_MS = 12_000;

/** Runs two workers beside the server. `revive` restarts whatever has ended, as an orchestrator would. */
export function runProcesses(stack: Stack): { faults: Faults; revive: () => void } {
  const hasEnded = (child: ChildProcess): boolean => (child.exitCode ?? child.signalCode) !== null;
  let workers = [stack.run('worker'), stack.run('worker')];

  function revive(): void {
    if (hasEnded(stack.server)) stack.restartServer();
    workers = workers.map((worker) => (hasEnded(worker) ? stack.run('worker') : worker));
  }

  async function kill(child: ChildProcess | undefined, ms: number): Promise<void> {
    if (child) await end(child, 'SIGKILL');
    revive();
    await sleep(ms);
  }

  const faults: Faults = {
    killWorker: (ms) => kill(workers.reverse()[0], ms),
    // Temporal is its child, and goes with it.
    killServer: (ms) => kill(stack.server, 2 * ms),
    async killTemporal(ms) {
      for (const pid of await childrenOf(stack.server.pid)) process.kill(pid, 'SIGKILL');
      await sleep(2 * ms);
    },
    async freezeWorker() {
      const [worker] = workers.reverse();
      worker?.kill('SIGSTOP');
      await sleep(FREEZE_MS);
      worker?.kill('SIGCONT');
    },
  };
  return { faults, revive };
}
