import type { Command } from 'commander';
import type { SourceView } from '../assets/checks/spot-checks.ts';
import { createClient } from '../client/client.ts';
import { printJson, printTable } from './output.ts';

export function addSpotCheckCommands(program: Command): void {
  const command = program
    .command('spot-checks')
    .description('see how often automatic approvals are wrong');
  command
    .command('list', { isDefault: true })
    .description('list each feed and rule with its error rate')
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const list = await createClient().call<{ items: SourceView[] }>('GET', '/spot-checks');
      if (json) return printJson(list);
      printTable([['', 'approved', 'checked', 'wrong', 'error rate'], ...list.items.map(rowOf)]);
    });

  command
    .command('resume <source>')
    .description('let rules approve the files of a stopped feed or rule again')
    .action(async (source: string) => {
      await createClient().call('POST', `/spot-checks/${encodeURIComponent(source)}/resume`);
      console.log(
        'Automatic approval is resumed. What has been sent to review meanwhile stays there.',
      );
    });
}

function rowOf({ source, approved, checked, wrong, errorRate, ...rest }: SourceView): string[] {
  const percent = (share: number): string => `${+(100 * share).toFixed(1)}%`;
  const limit = percent(rest.maxErrorRate);
  const unsettled = `${rest.checksToSettle ?? 'very many'} more checks would tell if it is under ${limit}`;
  const verdict = rest.isStopped
    ? 'STOPPED'
    : errorRate.high <= rest.maxErrorRate
      ? `under ${limit}`
      : unsettled;
  return [
    source,
    ...[approved, checked, wrong].map(String),
    `${percent(errorRate.low)} to ${percent(errorRate.high)}`,
    verdict,
  ];
}
