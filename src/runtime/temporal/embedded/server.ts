import { spawn, type ChildProcess } from 'node:child_process';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '@temporalio/client';
import { msToTs } from '@temporalio/common/lib/time';
import { supervise, type Supervised } from '../../../platform/isolation/supervisor.ts';
import type { Logger } from '../../../platform/log.ts';
import { requireFreePort } from '../../../platform/ports.ts';
import { LOOPBACK, UI_PORT_OFFSET } from '../../../platform/temporal/addresses.ts';
import { obtainTemporal } from './obtain.ts';
import { endOrphan } from './orphan.ts';

const START_TIMEOUT_MS = 120_000;
const PAGE_CACHE_KB = 65_536;
const RETENTION = '7 days';

/**
 * The server does one database request at a time, so a thread for every core only adds switching.
 * It collects garbage less often at the cost of some memory. The environment can override both.
 */
const GO_RUNTIME = { GOMAXPROCS: String(Math.ceil(availableParallelism() / 2)), GOGC: '400' };

/**
 * Runs Temporal's development server and Web UI on a database in `folder`, which the caller has
 * locked.
 */
export async function startEmbeddedTemporal(
  folder: string,
  port: number,
  log: Logger,
): Promise<Supervised> {
  const databaseFile = path.join(folder, 'temporal.db');
  const pidFile = path.join(folder, 'temporal.pid');
  const logFile = path.join(folder, 'temporal.log');
  await mkdir(folder, { recursive: true });
  await endOrphan(pidFile, databaseFile);
  await requireFreePort(LOOPBACK, port, 'MILLRACE_TEMPORAL_PORT');
  await requireFreePort(
    LOOPBACK,
    port + UI_PORT_OFFSET,
    `MILLRACE_TEMPORAL_PORT (the Web UI listens ${UI_PORT_OFFSET} above it)`,
  );
  const program = await obtainTemporal();

  function start(): ChildProcess {
    const output = openSync(logFile, 'w');
    const child = spawn(program, serverArguments(databaseFile, port), {
      env: { ...GO_RUNTIME, ...process.env, TEMPORAL_VERSION_CHECK_DISABLED: '1' },
      stdio: ['ignore', output, output],
      // Use a separate process group, so that Temporal survives Ctrl-C while the worker drains.
      detached: process.platform !== 'win32',
    });
    closeSync(output);
    writeFileSync(pidFile, String(child.pid));
    process.once('exit', killChild);
    function killChild(): void {
      child.kill('SIGKILL');
    }
    return child.once('exit', () => process.off('exit', killChild));
  }

  const server = supervise('Temporal', start, log);
  try {
    await configureWhenUp(`${LOOPBACK}:${port}`);
    return server;
  } catch (cause) {
    await server.stop();
    throw new Error(`Temporal did not start:\n${await readFile(logFile, 'utf8')}`, { cause });
  }
}

function serverArguments(databaseFile: string, port: number): string[] {
  return [
    ['server', 'start-dev'],
    ['--ip', LOOPBACK],
    ['--port', String(port)],
    ['--ui-port', String(port + UI_PORT_OFFSET)],
    ['--db-filename', databaseFile],
    ['--sqlite-pragma', 'journal_mode=WAL'],
    // A power cut may lose the last commits, but cannot corrupt the file. The catalog syncs every
    // commit of its own, and the sweep restores from it whatever Temporal has lost.
    ['--sqlite-pragma', 'synchronous=NORMAL'],
    ['--sqlite-pragma', `cache_size=-${PAGE_CACHE_KB}`],
    ['--sqlite-pragma', 'temp_store=MEMORY'],
    ['--log-level', 'error'],
    // One machine has no use for partitioned task queues, and each partition costs polls.
    ['--dynamic-config-value', 'matching.numTaskqueueReadPartitions=1'],
    ['--dynamic-config-value', 'matching.numTaskqueueWritePartitions=1'],
    // Before 1.31, a server ignores priorities without this. It may be one that was found on PATH.
    ['--dynamic-config-value', 'matching.useNewMatcher=true'],
    // By default it keeps the state of 128,000 workflows in memory, long after they have closed.
    ['--dynamic-config-value', 'history.hostLevelCacheMaxSize=1000'],
    // A frozen worker's open polls go on taking tasks until they expire, by default in a minute.
    ['--dynamic-config-value', 'matching.longPollExpirationInterval="10s"'],
    // By default a timer may fire a second late, which would add to the recovery from a killed worker.
    ['--dynamic-config-value', 'history.timerProcessorMaxTimeShift="300ms"'],
    // By default it reads the search attributes' types from its database for every request.
    ['--dynamic-config-value', 'system.forceSearchAttributesCacheRefreshOnRead=false'],
    // Eager execution lets the short steps on the workflow queue run without queueing. Their
    // workflow has already waited its turn.
    ['--dynamic-config-value', 'system.enableActivityEagerExecution=true'],
  ].flat();
}

async function configureWhenUp(address: string): Promise<void> {
  const deadline = Date.now() + START_TIMEOUT_MS;
  for (;;) {
    // Use a new connection each time, since a refused one backs off for longer and longer.
    const connection = Connection.lazy({ address, interceptors: [] });
    try {
      await connection.workflowService.updateNamespace({
        namespace: 'default',
        config: { workflowExecutionRetentionTtl: msToTs(RETENTION) },
      });
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(200);
    } finally {
      await connection.close();
    }
  }
}
