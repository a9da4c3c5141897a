import type { Command } from 'commander';
import ms from 'ms';
import { createClient, type Client } from '../client/client.ts';
import type { Job } from '../operations/jobs/jobs.ts';
import { follow } from './follow.ts';
import { printJson, printTable, counted, printable } from './output.ts';

interface Options {
  wait?: boolean;
  json?: boolean;
}

export function addJobCommands(program: Command): void {
  const jobs = program
    .command('jobs')
    .description('list, follow and cancel actions on many assets');
  jobs
    .command('list', { isDefault: true })
    .description('list the latest jobs, and all that still run')
    .option('--json', 'print JSON')
    .action(async ({ json }: Options) => {
      const api = createClient();
      const list = await api.call<{ items: Job[] }>('GET', '/jobs');
      if (json) return printJson(list);
      printTable(
        list.items.map((job) => [
          job.id ?? '',
          job.action,
          job.state,
          progressOf(job),
          job.error ?? (job.failed > 0 ? `${job.failed} failed` : ''),
        ]),
      );
    });

  jobs
    .command('show <id>')
    .description("show a job's progress")
    .option('--wait', 'wait until it has ended')
    .option('--json', 'print JSON')
    .action((id: string, options: Options) => report('GET', routeOf(id), options));
  jobs
    .command('cancel <id>')
    .description('stop a job; what it has done stays done')
    .option('--json', 'print JSON')
    .action((id: string, options: Options) => report('POST', `${routeOf(id)}/cancel`, options));
}

function routeOf(id: string): string {
  return `/jobs/${encodeURIComponent(id)}`;
}

async function report(method: string, route: string, { wait, json }: Options): Promise<void> {
  const api = createClient();
  const first = await api.call<Job>(method, route);
  const job = wait ? await followJob(askAbout(api, first)) : first;
  return json ? printJson(job) : console.log(describeOutcome(job));
}

/** Follows a job that has just been started, or a dry run, and prints what came of it. */
export async function reportJob(api: Client, started: Job, { json }: Options): Promise<void> {
  const job = started.id === null ? started : await followJob(askAbout(api, started));
  if (json) return printJson(job);
  printTable((job.examples ?? []).map((path) => [path]));
  for (const { id, path, reason } of job.passedOverAssets)
    console.log(printable(`${id}  ${path ?? ''}  passed over. ${reason}`));
  if (job.id !== null) return console.log(describeOutcome(job));
  const finding =
    job.action === 'undo'
      ? `It would undo the changes to ${counted(job.changed, 'asset')}, and leave ${job.passedOver}`
      : `The filter finds ${counted(job.total, 'asset')}`;
  console.log(`${finding}. Nothing was changed.`);
}

export function askAbout(api: Client, { id }: Job): () => Promise<Job> {
  return () => api.call<Job>('GET', `/jobs/${id}`);
}

/** Waits until the job has ended. The command fails unless it is then done, with no asset that has failed. */
export async function followJob(ask: () => Promise<Job>): Promise<Job> {
  const job = await follow(
    ask,
    ({ state }) => state !== 'running',
    (it) => `Job ${it.id}: ${progressOf(it)}`,
  );
  if (job.state !== 'done' || job.failed > 0) process.exitCode = 1;
  return job;
}

export function progressOf({ changed, passedOver, unfinished, total, secondsLeft }: Job): string {
  const left = secondsLeft ? `, about ${ms(secondsLeft * 1000, { long: true })} left` : '';
  return `${changed + passedOver - unfinished} of ${total}${left}`;
}

export function describeOutcome(job: Job): string {
  const passedOver = job.passedOver > 0 ? `; it did not apply to ${job.passedOver}` : '';
  const failed =
    job.failed > 0 ? `, of which ${job.failed} failed (see \`millrace failures\`)` : '';
  const soFar = `${job.action}: ${counted(job.changed, 'asset')}${failed}${passedOver}`;
  if (job.state === 'done') return soFar;
  return printable(
    `${soFar}. The job's state is ${job.state}, at ${progressOf(job)}. ${job.error ?? ''}`.trim(),
  );
}
