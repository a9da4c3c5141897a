import type { Command } from 'commander';
import ms from 'ms';
import type { Change } from '../assets/approval/changes.ts';
import { describeChanges } from '../assets/views/describe-changes.ts';
import { createClient, type Client } from '../client/client.ts';
import type { Job } from '../operations/jobs/jobs.ts';
import type { ImportView } from '../sources/feeds/describe-import.ts';
import { namedCounts } from '../sources/feeds/named-counts.ts';
import { addField, type Fields } from './fields.ts';
import { follow } from './follow.ts';
import { reportJob } from './jobs.ts';
import { counted, printable, printJson, printTable } from './output.ts';

interface Options {
  dryRun?: boolean;
  reapply?: boolean;
  limit?: number;
  where?: Fields;
  wait?: boolean;
  json?: boolean;
}

const COMMANDS = {
  show: 'show an import',
  pause: 'stop starting new assets',
  resume: 'go on after a pause',
  confirm: 'let a held import go ahead',
  cancel: 'end an import; what it has done stays',
};

export function addImportCommands(program: Command): void {
  program
    .command('import')
    .description('run a configured feed')
    .argument('<feed>', 'its name in the configuration')
    .option('--dry-run', 'give the counts and example paths, and change nothing')
    .option('--reapply', 'also take records whose import was undone')
    .option('--limit <count>', 'take only this many new or changed records', Number)
    .option('--where <field=value>', 'take only these records; takes * and ranges', addField)
    .option('--wait', 'wait until it is done')
    .option('--json', 'print JSON')
    .action(async (feed: string, options: Options) => {
      const { dryRun, reapply, limit, where } = options;
      const api = createClient();
      const json = {
        dryRun,
        reapply,
        limit: Number.isNaN(limit) ? 0 : limit,
        where: where && Object.fromEntries(where),
      };
      const started = await api.call<ImportView>(
        'POST',
        `/feeds/${encodeURIComponent(feed)}/imports`,
        { json },
      );
      await report(api, started, { ...options, wait: options.wait ?? dryRun });
    });

  const imports = program.command('imports').description('list, follow and control imports');
  imports
    .command('list', { isDefault: true })
    .description('list the latest imports, and all that have not ended')
    .option('--json', 'print JSON')
    .action(async ({ json }: Options) => {
      const list = await createClient().call<{ items: ImportView[] }>('GET', '/imports');
      if (json) return printJson(list);
      printTable(
        list.items.map((it) => [
          it.id,
          it.feed,
          it.createdAt,
          it.state,
          describeCounts(it),
          it.state === 'running' ? describeProgress(it) : '',
          it.error ?? '',
        ]),
      );
    });

  for (const [name, description] of Object.entries(COMMANDS)) {
    imports
      .command(`${name} <id>`)
      .description(description)
      .option('--wait', 'wait until it is done')
      .option('--json', 'print JSON')
      .action(async (id: string, options: Options) => {
        const api = createClient();
        const [method, suffix] = name === 'show' ? ['GET', ''] : ['POST', `/${name}`];
        // These two take effect at once, and that it is then not done is no failure.
        const wait = options.wait && name !== 'pause' && name !== 'cancel';
        const answer = await api.call<ImportView>(method, routeOf(id) + suffix);
        await report(api, answer, { ...options, wait });
      });
  }

  imports
    .command('undo <id>')
    .description('return every asset that it changed to how it was')
    .option('--dry-run', 'show what would be undone and what left, and change nothing')
    .option('--json', 'print JSON')
    .action(async (id: string, { dryRun, json }: Options) => {
      const api = createClient();
      await reportJob(
        api,
        await api.call<Job>('POST', `${routeOf(id)}/undo`, { json: { dryRun } }),
        { json },
      );
    });

  imports
    .command('report <id>')
    .description(
      'print its rejected, failed and unapproved records, and those that an undo left, as CSV',
    )
    .action(async (id: string) => {
      const api = createClient();
      process.stdout.write(await api.text('GET', `${routeOf(id)}/report.csv`));
    });
}

function routeOf(id: string): string {
  return `/imports/${encodeURIComponent(id)}`;
}

async function report(api: Client, first: ImportView, { wait, json }: Options): Promise<void> {
  const ask = (): Promise<ImportView> => api.call('GET', routeOf(first.id));
  const it = wait ? await follow(ask, ({ state }) => state !== 'running', describeProgress) : first;
  const hasFailures = !it.dryRun && it.counts.failed > 0;
  if (wait && (it.state !== 'done' || hasFailures)) process.exitCode = 1;
  if (json) return printJson(it);

  if (it.dryRun || it.state === 'held') {
    printTable(
      it.examples.map(({ change, key, path, changes = [] }) => [
        change,
        key,
        path ?? '',
        describeChanges(changes as Change[]),
      ]),
    );
  }
  const lines = [
    `Import ${it.id} of ${it.feed} is ${it.state}${it.dryRun ? ' (a dry run: nothing was changed)' : ''}.`,
    it.state === 'running' ? describeProgress(it) : describeCounts(it),
    it.error,
    ...it.notes,
    ...(it.dryRun || it.state === 'held' ? it.holdReasons.map((reason) => `Held: ${reason}`) : []),
    it.state === 'held' && `If that is right: millrace imports confirm ${it.id}`,
    it.state === 'running' && `To follow it: millrace imports show ${it.id} --wait`,
    it.counts.rejected + it.counts.failed > 0 &&
      `For the reasons: millrace imports report ${it.id}`,
  ];
  for (const line of lines) if (line) console.log(printable(line));
}

function describeCounts(it: ImportView): string {
  const { records, retired } = it.counts;
  const shares = namedCounts(it)
    .map(([name, count]) => `${count} ${name}`)
    .join(', ');
  const sum = counted(records, 'record') + (shares && ` (${shares})`);
  return retired > 0 ? `${sum}; ${counted(retired, 'asset')} retired` : sum;
}

function describeProgress({ progress, counts }: ImportView): string {
  const { recordsRead, changes, finished, perSecond, secondsLeft } = progress;
  if (changes === null) return `Reading: ${counted(recordsRead, 'record')}`;
  const pace =
    perSecond && secondsLeft
      ? `, ${perSecond.toFixed(1)} a second, ${ms(secondsLeft * 1000)} left`
      : '';
  const failed = counts.failed > 0 ? `, of which ${counts.failed} failed` : '';
  return `${finished} of ${counted(changes, 'change')}${failed}${pace}`;
}
