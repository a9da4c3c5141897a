import { fork } from 'node:child_process';
import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { ADMIN } from '../assets/access/caller.ts';
import { signInLink } from '../assets/access/credentials.ts';
import { startServer, type RunningServer } from '../http/start-server.ts';
import { lockDataFolder } from '../platform/folder-lock.ts';
import { installedFile } from '../platform/installation.ts';
import { supervise } from '../platform/isolation/supervisor.ts';
import { requireFreePort } from '../platform/ports.ts';
import { publicUrl, type Settings } from '../platform/settings.ts';
import { shutdownSignal, whenAborted } from '../platform/shutdown.ts';
import { workflowsUrl } from '../platform/temporal/addresses.ts';
import { loadConfig } from '../runtime/config/load-config.ts';
import { requireModules } from '../runtime/config/modules.ts';
import { openServices } from '../runtime/services.ts';
import { startEmbeddedTemporal } from '../runtime/temporal/embedded/server.ts';

const PROGRAM = installedFile('bin/millrace.js');

/** Runs the server in this process, and Temporal and a worker as its children. */
export async function runDev(settings: Settings, options: { worker: boolean }): Promise<void> {
  const { MILLRACE_DATA: folder, MILLRACE_TEMPORAL_PORT: temporalPort } = settings;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const lock = lockDataFolder(folder);
  // Report problems that would stop a child process now, not after a download or on every restart.
  await requireFreePort(settings.MILLRACE_HOST, settings.MILLRACE_PORT, 'MILLRACE_PORT');
  if (options.worker) await requireModules((await loadConfig(settings.MILLRACE_CONFIG)).sections);
  const services = await openServices('millrace', settings);
  const { log } = services;

  const stop = shutdownSignal();
  // During start-up there is nothing to drain, so just exit. That also stops Temporal.
  const quit = (): never => process.exit(130);
  stop.addEventListener('abort', quit);
  const temporal = settings.TEMPORAL_ADDRESS
    ? undefined
    : await startEmbeddedTemporal(path.join(folder, 'temporal'), temporalPort, log);
  const server = await startServer(services);
  stop.removeEventListener('abort', quit);

  // Over its IPC channel the worker notices when this process is killed, and ends too.
  const worker = options.worker
    ? supervise('The worker', () => fork(PROGRAM, ['worker']), log)
    : undefined;
  const link = await signInLink(services.catalog.db, publicUrl(settings), ADMIN.name);
  console.log(welcome(settings, server, link));

  await whenAborted(stop);
  log.info('Stopping');
  await Promise.all([worker?.stop(), server.stop()]);
  await temporal?.stop();
  await services.close();
  lock.release();
}

function welcome(settings: Settings, { url, secrets }: RunningServer, link: string): string {
  const sample = installedFile('examples/red-kayak.svg');
  const command = [process.execPath, PROGRAM, 'upload', sample].map(quoted).join(' ');
  return `
Millrace is running. Open the hub with this link, which signs you in once:

  ${link}

  Hub and API      ${url}
  Temporal Web UI  ${workflowsUrl(settings) ?? 'set MILLRACE_TEMPORAL_UI to have links to it'}
  Data             ${settings.MILLRACE_DATA}
  Admin token      ${secrets.adminToken}
  Webhook secret   ${secrets.webhookSecret}

Or try this in a second terminal:

  MILLRACE_URL=${quoted(url)} MILLRACE_TOKEN=${quoted(secrets.adminToken)} ${command} --meta brand=Northwater --meta campaign=Spring --wait

Ctrl-C stops everything. The next start carries on from there.
`;
}

function quoted(word: string): string {
  return /^[\w/:.@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
