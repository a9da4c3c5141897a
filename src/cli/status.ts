import bytes from 'bytes';
import type { Command } from 'commander';
import type { AssetPage, AssetView } from '../assets/views/asset-schema.ts';
import type { Batch } from '../assets/views/batches.ts';
import { createClient, type Client } from '../client/client.ts';
import {
  counted,
  describeWithdrawal,
  printAssets,
  printJson,
  printTable,
  stageOf,
} from './output.ts';
import { filterOf, notBlank, withFilterOptions } from './selection.ts';

interface Options {
  batch?: string;
  deleted?: boolean;
  looksLike?: string;
  similarTo?: string;
  sort?: string;
  limit: string;
  json?: boolean;
}

export function addStatusCommand(program: Command): void {
  withFilterOptions(program.command('status'))
    .description("show an asset, a batch's progress, or the newest assets that match a filter")
    .argument('[id]', 'an asset id')
    .option('--looks-like <text>', 'pictures that show this, the best match first', notBlank)
    .option('--similar-to <id>', "pictures like that asset's, the most similar first", notBlank)
    .option(
      '--sort <key>',
      'createdAt, name, takenAt, bytes or any numeric field; a minus before it reverses the order',
    )
    .option('--deleted', 'deleted assets, in place of the others')
    .option('--limit <count>', 'how many assets to list, up to 200', '50')
    .option('--json', 'print JSON')
    .action(async (id: string | undefined, options: Options) => {
      const api = createClient();
      if (id === undefined) return showList(api, options);
      const asset = await api.get(id);
      return options.json ? printJson(asset) : printAsset(asset);
    });
}

async function showList(api: Client, options: Options): Promise<void> {
  const batch = options.batch ? await fetchBatch(api, options.batch) : undefined;
  const query = {
    ...filterOf(options),
    deleted: options.deleted,
    looksLike: options.looksLike,
    similarTo: options.similarTo,
    sort: options.sort,
    limit: options.limit,
    countTo: Number.MAX_SAFE_INTEGER - 1,
  };
  const page = await api.call<AssetPage>('GET', '/assets', { query });
  if (options.json) return printJson({ ...page, batch });

  const weak = page.items.filter(({ match }) => match?.isWeak);
  printAssets(page.items.filter((asset) => !weak.includes(asset)));
  if (weak.length > 0) console.log('Less likely matches:');
  printAssets(weak);
  if (page.next) console.log(`... and ${page.total - page.items.length} more`);
  console.log(batch ? describeBatch(batch) : counted(page.total, 'asset'));
}

export function fetchBatch(api: Client, id: string): Promise<Batch> {
  return api.call<Batch>('GET', `/batches/${encodeURIComponent(id)}`);
}

export function describeBatch({ id, total, counts }: Batch): string {
  const parts = Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([status, count]) => `${count} ${status.replace('_', ' ')}`);
  return `Batch ${id}: ${total - counts.processing} of ${total} processed (${parts.join(', ')})`;
}

function printAsset(asset: AssetView): void {
  const size = asset.width === null ? null : `${asset.width} × ${asset.height}`;
  const file = [asset.type, size, asset.bytes && bytes.format(asset.bytes)].filter(Boolean);
  const rows = [
    ['Asset', `${asset.id}, version ${asset.version}`],
    ['Name', asset.name],
    ['Path', asset.path],
    ['Status', stageOf(asset)],
    ['Live', describeLive(asset)],
    ...asset.holds.map(({ by, reason }) => ['Hold', `by ${by}: ${reason}`]),
    ['Withdrawn', describeWithdrawal(asset)],
    ['Error', asset.error],
    ...asset.warnings.map((warning) => ['Warning', warning]),
    ['File', file.join(', ')],
    ['Duplicate of', asset.duplicateOf],
    ['Near-duplicate of', asset.nearDuplicateOf],
    ['Tags', asset.tags.map((tag) => `${tag.label} ${tag.confidence.toFixed(2)}`).join(', ')],
    ...asset.terms.map((term) => ['Term', term]),
    ['Unmapped tags', asset.unmappedTags.join(', ')],
    ...asset.steps.map((step) => ['Step', describeStep(step)]),
    ...asset.decisions.map((decision) => ['Decision', describeDecision(decision)]),
    ['Batch', asset.batchId],
    ['Workflow', asset.workflowUrl ?? asset.workflowId],
  ];
  printTable(rows.filter((row): row is string[] => Boolean(row[1])));
}

function describeLive({ live, status }: AssetView): string | null {
  if (!live) return null;
  const state = `version ${live.version} at ${live.path}`;
  if (status === 'held') return `${state}, taken down by a hold`;
  if (!live.isReleased) return `${state}, held back by embargoUntil or expiresAt`;
  return status === 'approved' ? null : `${state}, as approved earlier`;
}

function describeStep({ name, state, retries, error }: AssetView['steps'][number]): string {
  const tries = retries > 0 ? `, ${retries + 1} attempts` : '';
  return `${name.padEnd(12)}${state}${tries}${error ? `: ${error}` : ''}`;
}

function describeDecision(entry: AssetView['decisions'][number]): string {
  const { decision, approver, verified, route, decidedAt, comment } = entry;
  const who = verified ? approver : `${approver} (unverified)`;
  return `${decision} by ${who}, via ${route}, at ${decidedAt}${comment ? `: ${comment}` : ''}`;
}
