import type { Command } from 'commander';
import { ApiClient } from './api-client.ts';
import { oneByOne, type Target } from './one-by-one.ts';
import {
  assetRoute,
  chosenFilter,
  eachAsset,
  withSelection,
  type FilterQuery,
} from './selection.ts';

interface Options {
  all?: boolean;
  comment?: string;
  json?: boolean;
}

export function addDecisionCommands(program: Command): void {
  for (const decision of ['approve', 'reject']) {
    withSelection(program.command(decision))
      .description(`${decision} assets`)
      .option('-m, --comment <text>', 'why')
      .action(async (ids: string[], options: Options) => {
        const filter = chosenFilter(ids, options);
        const api = await ApiClient.fromEnvironment();
        const targets = filter ? undecided(api, filter) : ids.map((id) => ({ id }));
        await oneByOne(decision, targets, options, ({ id, version, review }) => {
          const json = { decision, version, review, comment: options.comment };
          return api.call('POST', `${assetRoute(id)}/decision`, { json });
        });
      });
  }
}

async function* undecided(api: ApiClient, filter: FilterQuery): AsyncGenerator<Target> {
  for await (const asset of eachAsset(api, filter)) {
    if (asset.status === 'processing' || asset.status === 'awaiting_approval') yield asset;
  }
}
