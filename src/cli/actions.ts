import type { Command } from 'commander';
import { assetRoute } from '../client/api-client.ts';
import { createClient } from '../client/client.ts';
import type { Job } from '../operations/jobs/jobs.ts';
import { reportJob } from './jobs.ts';
import { withAssets, onAssets, type ActionOptions } from './on-assets.ts';
import { notBlank } from './selection.ts';

interface Options extends ActionOptions {
  steps?: string;
}

const ACTIONS = [
  ['retry', 'resume failed or cancelled assets at the step where they stopped'],
  ['cancel', 'stop processing assets, or stop waiting for their approval'],
  ['reprocess', 'run steps again, as after a change of the model or of a module'],
  ['delete', 'delete assets, reversibly'],
  ['restore', 'bring back deleted assets, or with --status retired, retired ones'],
  ['purge', 'destroy deleted assets for good, and free their storage'],
] as const;

export function addActionCommands(program: Command): void {
  for (const [action, description] of ACTIONS) {
    const command = withAssets(program.command(action))
      .description(description)
      .action((ids: string[], options: Options) => {
        const steps = options.steps?.split(',').map((step) => step.trim());
        return onAssets(ids, options, { action, steps }, (api, id) =>
          action === 'delete'
            ? api.call('DELETE', assetRoute(id))
            : api.call('POST', `${assetRoute(id)}/${action}`, { json: { steps } }),
        );
      });
    if (action === 'reprocess')
      command
        .option(
          '--steps <list>',
          'of move,enrich,lookup,tag,mapTaxonomy,describe,transcode and custom steps (default: all)',
        )
        .option('--wait', 'wait until every asset has its result, as a filter always does');
  }

  withAssets(
    program.command('teach').argument('<term>', 'its full path, or a name that only it has'),
  )
    .description(
      'mark assets as examples of a term, so that the model gives it to others like them',
    )
    .option('--not', 'mark them as counter-examples')
    .action((term: string, ids: string[], { not, ...options }: Options & { not?: true }) =>
      onAssets(ids, options, { action: 'teach', term, is: !not }, (api, id) =>
        api.call('PUT', `/terms/${encodeURIComponent(term)}/examples/${encodeURIComponent(id)}`, {
          json: { is: !not },
        }),
      ),
    );

  withAssets(program.command('move'))
    .description('move assets to a folder; they keep their names and approvals')
    .requiredOption('--to <folder>', 'where they go', notBlank)
    .action((ids: string[], { to: folder, ...options }: Options & { to: string }) =>
      onAssets(ids, options, { action: 'move', folder }, (api, id) =>
        api.call('POST', `${assetRoute(id)}/move`, { json: { folder } }),
      ),
    );

  program
    .command('move-folder <from> <to>')
    .description('move or rename a folder; its assets keep their names and approvals')
    .option('--json', 'print JSON')
    .action(async (from: string, to: string, options: Options) => {
      const api = createClient();
      await reportJob(
        api,
        await api.call<Job>('POST', '/folders/move', { json: { from, to } }),
        options,
      );
    });
}
