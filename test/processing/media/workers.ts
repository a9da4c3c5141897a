import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { pathToFileURL } from 'node:url';
import { afterAll } from '@jest/globals';
import { installedFile } from '../../../src/platform/installation.ts';
import { DEFAULT_RENDITIONS } from '../../../src/processing/media/rendition-profile.ts';
import { until } from '../../support/until.ts';

export function processes() {
  const columns = ['pid', 'ppid', 'state', 'time', 'args'].flatMap((name) => ['-o', `${name}=`]);
  const lines = execFileSync('ps', ['-A', '-ww', ...columns], { encoding: 'utf8' }).split('\n');
  return lines
    .map((line) => line.trim().split(/\s+/))
    .filter(([pid, , state]) => pid && !state.startsWith('Z'))
    .map(([pid, parent, , time, ...args]) => ({
      pid: Number(pid),
      parent: Number(parent),
      cpuSeconds: time.split(/[-:]/).reduce((sum, part) => sum * 60 + Number(part), 0),
      command: args.join(' '),
    }));
}

export const childrenOf = (pid) => processes().filter(({ parent }) => parent === pid);
export const ended = (pid) =>
  until(`${pid} to end`, () => !processes().some((row) => row.pid === pid));

const workers = [];
afterAll(() => workers.forEach((worker) => worker.kill('SIGKILL')));

/** A process that owns a reader, leads its own group, and carries on after Ctrl-C. */
export function startWorker({ env, config } = {}) {
  const module = pathToFileURL(installedFile('dist/src/processing/media/media-reader.js'));
  const program = `
    import { createMediaReader, mediaConfigSchema } from '${module}';
    const reader = createMediaReader(mediaConfigSchema.parse(${JSON.stringify(config)}));
    process.on('SIGINT', () => {});
    process.on('message', ({ file, options }) => reader.describe(file, options).then(
      (result) => process.send(result),
      (error) => process.send({ thrown: error.message }),
    ));`;
  const worker = spawn(process.execPath, ['--input-type=module', '-e', program], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    detached: true,
  });
  workers.push(worker);
  return {
    pid: worker.pid,
    async describe(file, options = { type: 'image/svg+xml', renditions: DEFAULT_RENDITIONS }) {
      worker.send({ file, options });
      const died = once(worker, 'exit').then(() => [{ thrown: 'The worker died.' }]);
      return (await Promise.race([once(worker, 'message'), died]))[0];
    },
    busyDecoder: () =>
      until('a busy decoder', () =>
        childrenOf(worker.pid).find(
          (child) => child.cpuSeconds >= 2 && child.command.includes('decoder-process'),
        ),
      ),
  };
}
