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

const UNDOINGS = {
  withdraw: 'withdraw approvals, which unpublishes the assets',
  reopen: 'have rejected assets wait for approval again',
};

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

  for (const [name, description] of Object.entries(UNDOINGS)) {
    program
      .command(`${name} <ids...>`)
      .description(description)
      .option('-m, --comment <text>', 'why')
      .option('--json', 'print JSON')
      .action(async (ids: string[], options: Options) => {
        const api = await ApiClient.fromEnvironment();
        const json = { comment: options.comment };
        await oneByOne(
          name,
          ids.map((id) => ({ id })),
          options,
          ({ id }) => api.call('POST', `${assetRoute(id)}/${name}`, { json }),
        );
      });
  }
}

async function* undecided(api: ApiClient, filter: FilterQuery): AsyncGenerator<Target> {
  for await (const asset of eachAsset(api, filter)) {
    if (asset.status === 'processing' || asset.status === 'awaiting_approval') yield asset;
  }
}
