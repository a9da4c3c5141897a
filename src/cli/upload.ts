import { setTimeout as sleep } from 'node:timers/promises';
import { InvalidArgumentError, type Command } from 'commander';
import pLimit from 'p-limit';
import { v7 as uuid } from 'uuid';
import type { AssetView } from '../assets/asset-schema.ts';
import { messageOf, PermanentError, UnreachableError } from '../errors.ts';
import { startByteBar } from '../progress-bar.ts';
import { ApiClient } from './api-client.ts';
import { listFiles, type LocalFile } from './local-files.ts';
import { counted, printable, printAssets, printJson } from './output.ts';
import { eachAsset } from './selection.ts';
import { sendFiles } from './send-files.ts';
import { describeBatch, fetchBatch } from './status.ts';

const PARALLEL_REQUESTS = 4;

type Fields = Map<string, string | string[]>;

interface Options {
  meta?: Fields;
  batch?: string;
  externalId?: string;
  wait?: boolean;
  json?: boolean;
}

type Outcome = { assets: AssetView[] } | { file: string; error: string };

export function addUploadCommand(program: Command): void {
  program
    .command('upload')
    .description('upload files and folders, as one batch')
    .argument('<paths...>', 'files or folders')
    .option('--meta <key=value>', 'metadata for every file; repeat a key to make a list', addField)
    .option('--batch <id>', 'add to this batch, in place of a new one')
    .option('--external-id <id>', 'your own id for the file; a known one updates that asset')
    .option('--wait', 'wait until every asset is processed')
    .option('--json', 'print JSON')
    .action(upload);
}

function addField(pair: string, fields: Fields = new Map()): Fields {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (key === undefined || value === undefined) throw new InvalidArgumentError('Write key=value.');
  const earlier = fields.get(key);
  return fields.set(key, earlier === undefined ? value : [earlier, value].flat());
}

async function upload(paths: string[], options: Options): Promise<void> {
  const api = await ApiClient.fromEnvironment();
  const files = await listFiles(paths);
  if (files.length === 0) throw new PermanentError(`There are no files in ${paths.join(', ')}.`);
  if (files.length > 1 && options.externalId) {
    throw new PermanentError(`--external-id names one asset, but there are ${files.length} files.`);
  }
  // A wrong address or token is said once, and not for every file.
  await api.call('GET', '/assets', { query: { externalId: uuid() } });

  const batchId = options.batch ?? uuid();
  const outcomes = await sendAll(api, files, {
    batchId,
    externalId: options.externalId,
    metadata: options.meta && JSON.stringify(Object.fromEntries(options.meta)),
  });
  const refused = outcomes.filter((outcome) => 'error' in outcome);
  for (const { file, error } of refused) console.error(printable(`${file}: ${error}`));
  let assets = outcomes.flatMap((outcome) => ('assets' in outcome ? outcome.assets : []));
  if (options.wait && assets.length > 0) assets = await whenProcessed(api, batchId, assets);

  if (refused.length > 0 || assets.some(({ status }) => status === 'failed')) process.exitCode = 1;
  if (options.json) return printJson({ batchId, assets, refused });
  if (assets.length === 0) return;
  printAssets(assets);
  console.log(`\n${describeBatch(await fetchBatch(api, batchId))}`);
  if (assets.length === 1 && assets[0]?.workflowUrl) console.log(assets[0].workflowUrl);
  console.log(`Next: millrace ${options.wait ? 'approve' : 'status'} --batch ${batchId}`);
}

async function sendAll(
  api: ApiClient,
  files: LocalFile[],
  fields: Record<string, string | undefined>,
): Promise<Outcome[]> {
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  const bar = startByteBar(`Uploading ${counted(files.length, 'file')}`, total);
  let outage: UnreachableError | undefined;
  const outcomes = await pLimit(PARALLEL_REQUESTS).map(files, async (file): Promise<Outcome> => {
    try {
      if (outage) throw outage;
      return await sendFiles(api, [file], fields, (bytes) => bar.increment(bytes));
    } catch (error) {
      if (error instanceof UnreachableError) outage = error;
      return { file: file.path, error: messageOf(error) };
    }
  });
  bar.stop();
  return outcomes;
}

/** Waits out a restart of the server too, since the assets are safe whatever happens to it. */
async function whenProcessed(
  api: ApiClient,
  batchId: string,
  sent: AssetView[],
): Promise<AssetView[]> {
  let lastLine = '';
  for (let isDone = false; !isDone; await sleep(isDone ? 0 : 500)) {
    let line: string;
    try {
      const { total, counts } = await fetchBatch(api, batchId);
      isDone = counts.processing === 0;
      line = `Processed ${total - counts.processing} of ${total}`;
    } catch (error) {
      if (!(error instanceof UnreachableError)) throw error;
      line = 'Waiting for the server to answer';
    }
    if (line !== lastLine)
      process.stderr.write(process.stderr.isTTY ? `\r\x1b[K${line}` : `${line}\n`);
    lastLine = line;
  }
  if (process.stderr.isTTY) process.stderr.write('\n');

  const latest = new Map<string, AssetView>();
  for await (const asset of eachAsset(api, { batch: batchId })) latest.set(asset.id, asset);
  return sent.map((asset) => latest.get(asset.id) ?? asset);
}
