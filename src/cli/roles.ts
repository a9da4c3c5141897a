import { type Command } from 'commander';
import { QUEUES, queuesOf } from '../assets/steps/queues.ts';
import { PermanentError } from '../platform/errors.ts';
import { requireWorkerRuntime } from '../platform/machine.ts';
import { requireSharedSecrets } from '../platform/secrets.ts';
import { shutdownSignal, whenAborted } from '../platform/shutdown.ts';
import type { Config } from '../runtime/config/schema.ts';
import { loadSettings } from './settings.ts';

export function addRoleCommands(program: Command): void {
  program
    .command('dev')
    .description('run everything on this machine: Temporal, the server and a worker')
    .option('--no-worker', 'leave the worker to be run separately')
    .action(async (options: { worker: boolean }) => {
      if (options.worker) requireWorkerRuntime();
      const { runDev } = await import('./dev.ts');
      await runDev(await loadSettings(), options);
    });

  program
    .command('server')
    .description('serve the API and webhooks')
    .action(async () => {
      const stop = shutdownSignal();
      const { openServices } = await import('../runtime/services.ts');
      const { startServer } = await import('../http/start-server.ts');
      const settings = await loadSettings();
      if (settings.DATABASE_URL) requireSharedSecrets(settings);
      const services = await openServices('server', settings);
      const server = await startServer(services);
      services.log.info(`Listening on ${server.url}`);
      await whenAborted(stop);
      await server.stop();
      await services.close();
    });

  program
    .command('worker')
    .description("run the pipeline's steps")
    .option('--queues <list>', `only some of ${QUEUES.join(',')}, and the queues of custom steps`)
    .action(async (options: { queues?: string }) => {
      requireWorkerRuntime();
      const stop = shutdownSignal();
      const { openServices } = await import('../runtime/services.ts');
      const { openWorkerServices } = await import('../../activities/plumbing/worker-services.ts');
      const { runWorker } = await import('../runtime/worker.ts');
      const shared = await openServices('worker', await loadSettings());
      const queues =
        options.queues === undefined ? undefined : chosenQueues(shared.config, options.queues);
      const services = await openWorkerServices(shared, stop, queues);
      await runWorker(services);
      await services.close();
    });
}

function chosenQueues(config: Config, list: string): string[] {
  const known = queuesOf(config);
  const queues = [...new Set(list.split(',').map((name) => name.trim()))];
  if (queues.some((queue) => !known.includes(queue)))
    throw new PermanentError(`--queues: Choose from ${known.join(',')}.`);
  return queues;
}
