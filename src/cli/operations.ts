import type { Command } from 'commander';
import ms from 'ms';
import type { AuditEntry, AuditPage } from '../assets/views/audit.ts';
import { assetRoute, type Sending } from '../client/api-client.ts';
import { createClient, type Client } from '../client/client.ts';
import type { FailureGroup } from '../operations/failures.ts';
import type { Job } from '../operations/jobs/jobs.ts';
import type { Queue } from '../operations/queue.ts';
import type { Undelivered } from '../outlets/events/undelivered.ts';
import { follow } from './follow.ts';
import { askAbout, describeOutcome, progressOf } from './jobs.ts';
import { counted, printJson } from './output.ts';
import { addCommand, report } from './report.ts';
import { filterOf, withFilterOptions } from './selection.ts';

interface Options {
  target?: string;
  subscription?: string;
  last?: string;
  wait?: boolean;
  json?: boolean;
}

export function addOperationCommands(program: Command): void {
  const add = (name: string, description: string, parent = program): Command =>
    addCommand(parent, name, description);

  report(
    add('queue', 'show statistics, overall and for each step'),
    (api) => api.call<Queue>('GET', '/queue'),
    queueRows,
  );
  for (const name of ['pause', 'resume']) {
    report(
      add(name, `${name} processing; intake, decisions and publishing go on`),
      (api) => api.call<Queue>('POST', `/queue/${name}`),
      ({ paused }) => [[paused ? 'Paused. Steps that are running will finish.' : 'Processing.']],
    );
  }
  report(
    add(
      'failures',
      'list what has failed or is being tried again, by cause; retry or cancel them with --cause',
    ),
    (api) => api.call<{ items: FailureGroup[] }>('GET', '/failures'),
    ({ items }) =>
      items.map(({ assets, step, cause, isRetrying }) => [
        counted(assets, 'asset'),
        step,
        isRetrying ? `Still being tried: ${cause}` : cause,
      ]),
  );
  report(
    add('audit [id]', "show an asset's audit trail, or with no id the installation's").option(
      '--last <count>',
      'only the latest entries, up to 1000',
    ),
    auditTrail,
    ({ items }) =>
      items.map(({ at, version, actor, type, summary }) => [
        at,
        version ? `v${version}` : '',
        actor,
        type,
        summary,
      ]),
  );

  const events = add('events', 'look after undelivered events');
  report(
    add('undelivered', 'list events whose delivery has failed', events),
    (api) => api.call<{ items: Undelivered[] }>('GET', '/events/undelivered'),
    ({ items }) =>
      items.map((it) => [
        it.subscription,
        it.id,
        it.type,
        it.nextAttemptAt ?? 'given up',
        it.error ?? '',
      ]),
  );
  report(
    add('resend [id]', 'send undelivered events again', events).option(
      '--subscription <name>',
      'only to this one',
    ),
    (api, id, { subscription }: Options) =>
      api.call<{ events: number }>('POST', '/events/resend', {
        json: { id: id || undefined, subscription },
      }),
    (reply) => [[`Sending ${counted(reply.events, 'event')} again.`]],
  );

  withFilterOptions(
    add('publish', 'bring targets up to date: with what was deferred, failed or approved earlier'),
  )
    .option('--target <name>', 'only this target')
    .option('--wait', 'wait until the targets have caught up')
    .option('--json', 'print JSON')
    .action(publish);
}

async function auditTrail(
  api: Client,
  id: string,
  { last }: Options,
): Promise<{ items: AuditEntry[] }> {
  const ask = (query: Sending['query']): Promise<AuditPage> =>
    api.call('GET', `${id && assetRoute(id)}/audit`, { query });
  if (last !== undefined)
    return { items: (await ask({ limit: last, order: 'newest' })).items.reverse() };
  const items: AuditEntry[] = [];
  let cursor: string | undefined;
  do {
    const page = await ask({ limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.next ?? undefined;
  } while (cursor);
  return { items };
}

function queueRows(queue: Queue): string[][] {
  const time = (value: number | null): string => (value === null ? '' : ms(value));
  const row = (name: string, it: Omit<Queue['steps'][number], 'name'>): string[] => [
    name,
    ...[it.queued, it.active, it.waiting, it.finished, it.failed, it.retrying, it.retries].map(
      String,
    ),
    ...[
      it.meanWaitMs,
      it.meanProcessingMs,
      it.oldest ? Date.now() - Date.parse(it.oldest) : null,
    ].map(time),
  ];
  return [
    [
      queue.paused ? 'PAUSED' : '',
      'queued',
      'active',
      'waiting',
      'finished',
      'failed',
      'retrying',
      'retries',
      'wait',
      'work',
      'oldest',
      'left',
    ],
    ...queue.steps.map((step) => row(step.name, step)),
    [
      ...row('all', queue),
      queue.secondsLeft === null ? 'unknown' : time(queue.secondsLeft * 1000 || null),
    ],
    ...queue.targets.map((it) => [
      `to ${it.name}`,
      ...[it.queued, it.active, it.deferred, '', it.failed].map(String),
    ]),
  ];
}

async function publish(options: Options): Promise<void> {
  const { target, wait, json } = options;
  const api = createClient();
  const request = { action: 'publish', target, filter: filterOf(options) };
  const job = await follow(
    askAbout(api, await api.call<Job>('POST', '/jobs', { json: request })),
    (it) => it.state !== 'running' || (!wait && it.changed + it.passedOver >= it.total),
    (it) => `Job ${it.id}: ${progressOf(it)}`,
  );

  const { targets: all } = await api.call<Queue>('GET', '/queue');
  const targets = all.filter(({ name }) => (target ?? name) === name);
  const hasStopped = job.state === 'failed' || job.state === 'cancelled';
  if (hasStopped) console.error(describeOutcome(job));
  if (hasStopped || (wait && targets.some(({ failed }) => failed > 0))) process.exitCode = 1;
  const standing = targets.map(
    (it) => `${it.name}: ${it.queued + it.active} to go, ${it.failed} failed`,
  );
  if (json) printJson({ ...job, targets });
  else console.log(`Queued ${counted(job.changed, 'asset')}. ${standing.join('; ')}`);
}
