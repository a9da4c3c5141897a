import type { Command } from 'commander';
import type { AssetView } from '../assets/asset-schema.ts';
import { PermanentError } from '../errors.ts';
import { ApiClient } from './api-client.ts';
import { counted, printable, printAssets, printJson } from './output.ts';
import {
  assetRoute,
  eachAsset,
  filterOf,
  withFilterOptions,
  type FilterQuery,
} from './selection.ts';

interface Options {
  comment?: string;
  json?: boolean;
}

interface Target {
  id: string;
  /** Known when the asset came from a list. */
  version?: number;
}

interface Action {
  name: string;
  description: string;
  options?: [flags: string, description: string][];
  /** Narrows a filter, so that `approve --batch` passes over what is settled already. */
  appliesTo?: (asset: AssetView) => boolean;
  filter?: FilterQuery;
  perform: (api: ApiClient, target: Target, options: Options) => Promise<AssetView>;
}

function isOpen({ status }: AssetView): boolean {
  return status === 'processing' || status === 'awaiting_approval';
}

function post(action: string): Action['perform'] {
  return (api, { id }) => api.call('POST', `${assetRoute(id)}/${action}`);
}

function decision(name: 'approve' | 'reject'): Action {
  return {
    name,
    description: `${name} assets`,
    options: [['-m, --comment <text>', 'why']],
    appliesTo: isOpen,
    perform: (api, { id, version }, { comment }) =>
      api.call('POST', `${assetRoute(id)}/decision`, {
        json: { decision: name, comment, version },
      }),
  };
}

const ACTIONS: Action[] = [
  decision('approve'),
  decision('reject'),
  {
    name: 'retry',
    description: 'resume failed or cancelled assets at the step where they stopped',
    appliesTo: ({ status, error, incoming }) =>
      status === 'cancelled' || error !== null || incoming?.status === 'failed',
    perform: post('retry'),
  },
  {
    name: 'cancel',
    description: 'stop processing assets, or stop waiting for their approval',
    appliesTo: (asset) => isOpen(asset) || asset.incoming !== null,
    perform: post('cancel'),
  },
  {
    name: 'delete',
    description: 'delete assets, reversibly',
    perform: (api, { id }) => api.call('DELETE', assetRoute(id)),
  },
  {
    name: 'restore',
    description: 'bring deleted assets back',
    filter: { deleted: true },
    perform: post('restore'),
  },
];

export function addActionCommands(program: Command): void {
  for (const action of ACTIONS) {
    const command = withFilterOptions(program.command(action.name))
      .description(action.description)
      .argument('[ids...]', 'asset ids; or give a filter');
    for (const [flags, description] of action.options ?? []) command.option(flags, description);
    command
      .option('--json', 'print JSON')
      .action((ids: string[], options: Options) => run(action, ids, options));
  }
}

async function run(action: Action, ids: string[], options: Options): Promise<void> {
  const filter = filterOf(options);
  if (ids.length > 0 === Object.keys(filter).length > 0) {
    throw new PermanentError(
      `Say what to ${action.name}: either ids, or a filter such as --batch.`,
    );
  }
  const api = await ApiClient.fromEnvironment();
  const targets = ids.length > 0 ? ids.map((id) => ({ id })) : matching(api, action, filter);

  const assets: AssetView[] = [];
  const refused: { id: string; error: string }[] = [];
  let done = 0;
  for await (const target of targets) {
    try {
      const asset = await action.perform(api, target, options);
      done++;
      if (options.json) assets.push(asset);
      else printAssets([asset]);
    } catch (error) {
      if (!(error instanceof PermanentError)) throw error;
      refused.push({ id: target.id, error: error.message });
      console.error(printable(`${target.id}: ${error.message}`));
      process.exitCode = 1;
    }
  }
  if (options.json) printJson({ assets, refused });
  else console.log(`${action.name}: ${counted(done, 'asset')}, ${refused.length} refused`);
}

async function* matching(
  api: ApiClient,
  action: Action,
  filter: FilterQuery,
): AsyncGenerator<Target> {
  for await (const asset of eachAsset(api, { ...filter, ...action.filter })) {
    if (action.appliesTo?.(asset) ?? true) yield asset;
  }
}
