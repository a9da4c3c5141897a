import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { NativeConnection, Worker } from '@temporalio/worker';
import { createActivities } from '../../activities/index.ts';
import type { WorkerServices } from '../../activities/plumbing/worker-services.ts';
import { queuesOf } from '../assets/steps/step-options.ts';
import { isNeeded } from '../operations/workers.ts';
import { messageOf } from '../platform/errors.ts';
import { whenAborted } from '../platform/shutdown.ts';
import { connectionOptions } from '../platform/temporal/addresses.ts';
import { Temporal } from '../platform/temporal/connection.ts';
import { startSharedLoops, startWorkerLoops } from './loops.ts';
import { concurrencyFor, isPausable, pollersOf } from './temporal/pollers.ts';
import { installRuntime } from './temporal/runtime.ts';

/** Under the 30 s that orchestrators commonly allow between SIGTERM and SIGKILL. */
const DRAIN_MS = 20_000;

/** Works until it is asked to stop, then lets running steps finish for a while. */
export async function runWorker(
  services: WorkerServices,
  queues: readonly string[] = queuesOf(services.config),
): Promise<void> {
  const runtime = installRuntime(services.settings, services.log);
  const temporal = new Temporal(services.settings);
  const loops = await startSharedLoops(services, temporal);
  const connection = await connectWhenUp(temporal, services);
  if (connection) await work(services, connection, queues);
  await loops.stop();
  await temporal.close();
  // The runtime shuts down with its last connection. If it never had one, shut it down explicitly.
  await (connection ? connection.close() : runtime.shutdown());
}

async function work(
  services: WorkerServices,
  connection: NativeConnection,
  queues: readonly string[],
): Promise<void> {
  const { settings, config, log, stopping } = services;
  const activities = createActivities(services);
  const needed = queues.filter((queue) => isNeeded(queue, config));

  async function poll(some: string[], until: Promise<void>): Promise<void> {
    const running = some
      .flatMap((queue) => pollersOf(queue, config))
      .map(async (options) => {
        const worker = await Worker.create({
          connection,
          namespace: settings.TEMPORAL_NAMESPACE,
          activities,
          maxHeartbeatThrottleInterval: '500ms',
          shutdownGraceTime: DRAIN_MS,
          shutdownForceTime: DRAIN_MS + 5000,
          ...concurrencyFor(settings),
          ...options,
        });
        await worker.runUntil(until);
      });
    await Promise.all([...running, until]);
  }

  const pause = new EventEmitter();
  const stopped = whenAborted(stopping).then(() => log.info('Draining'));

  async function whenNext(state: 'paused' | 'running'): Promise<void> {
    await Promise.race([once(pause, state), stopped]);
  }

  async function pollUnlessPaused(): Promise<void> {
    for (await whenNext('running'); !stopping.aborted; await whenNext('running')) {
      await poll(needed.filter(isPausable), whenNext('paused'));
      if (!stopping.aborted) log.info('Paused');
    }
  }

  const tagger = queues.includes('tagging') ? services.tagger : undefined;
  const loops = startWorkerLoops(services, { queues, tagger }, (isPaused) =>
    pause.emit(isPaused ? 'paused' : 'running'),
  );
  log.info('Worker is ready');
  await Promise.all([
    poll(
      needed.filter((queue) => !isPausable(queue)),
      stopped,
    ),
    pollUnlessPaused(),
  ]);
  await loops.stop();
}

async function connectWhenUp(
  temporal: Temporal,
  { settings, log, stopping }: WorkerServices,
): Promise<NativeConnection | undefined> {
  while (!stopping.aborted) {
    // The dispatcher already logs why Temporal is unreachable, so this waits without logging.
    const isUp = await temporal.ready().catch(() => false);
    try {
      if (isUp) return await NativeConnection.connect(connectionOptions(settings));
    } catch (error) {
      log.warn(`The worker cannot connect to Temporal: ${messageOf(error)}`);
    }
    await sleep(isUp ? 5000 : 500);
  }
  return undefined;
}
