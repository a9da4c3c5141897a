import type { Command } from 'commander';
import pLimit from 'p-limit';
import { v7 as uuid } from 'uuid';
import type { AssetView } from '../assets/views/asset-schema.ts';
import type { Batch } from '../assets/views/batches.ts';
import type { Namesakes } from '../assets/views/namesakes.ts';
import { createClient, type Client } from '../client/client.ts';
import { listFiles, nameOf, type FileWithSidecar } from '../client/local-files.ts';
import { sendFiles } from '../client/send-files.ts';
import { unpackZips } from '../client/unpack-zips.ts';
import type { TaggingStatus } from '../operations/tagging-status.ts';
import { chunks } from '../platform/chunks.ts';
import { messageOf, PermanentError, UnreachableError } from '../platform/errors.ts';
import { cacheFolder } from '../platform/installation.ts';
import { startByteBar } from '../platform/progress-bar.ts';
import { openScratch } from '../platform/scratch.ts';
import { addField, type Fields } from './fields.ts';
import { follow } from './follow.ts';
import { counted, printable, printAssets, printJson } from './output.ts';
import { notBlank } from './selection.ts';
import { describeBatch, fetchBatch } from './status.ts';

const PARALLEL_REQUESTS = 4;
const NAMES_A_REQUEST = 200;

interface Options {
  meta?: Fields;
  batch?: string;
  externalId?: string;
  versionOf?: string;
  unpack?: boolean;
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
    .option('--version-of <id>', 'send the file as a new version of this asset', notBlank)
    .option('--unpack', 'send the files in each ZIP, in place of the ZIP')
    .option('--wait', 'wait until every asset is processed')
    .option('--json', 'print JSON')
    .action(upload);
}

async function upload(paths: string[], options: Options): Promise<void> {
  const listed = await listFiles(paths);
  if (!options.unpack) return uploadFiles(listed, paths, options);
  // What an interrupted command leaves here is cleared by the next.
  const scratch = await openScratch(cacheFolder('unpacked'));
  try {
    await uploadFiles(await unpackZips(listed, scratch.folder), paths, options);
  } finally {
    await scratch.remove();
  }
}

async function uploadFiles(
  files: FileWithSidecar[],
  paths: string[],
  options: Options,
): Promise<void> {
  const api = createClient();
  if (files.length === 0) throw new PermanentError(`There are no files in ${paths.join(', ')}.`);
  if (files.length > 1 && (options.externalId ?? options.versionOf)) {
    throw new PermanentError(
      `--${options.versionOf ? 'version-of' : 'external-id'} names one asset, but there are ${files.length} files.`,
    );
  }
  // Check the address and token first, so that a mistake is reported once and not for every file.
  await api.call('GET', '/assets', { query: { externalId: uuid() } });

  if (options.versionOf) await api.get(options.versionOf);
  else if (!options.externalId) await noteNamesakes(api, files, options.meta);

  const batchId = options.batch ?? uuid();
  const outcomes = await sendAll(api, files, {
    batchId,
    externalId: options.externalId,
    assetId: options.versionOf,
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
  const canApprove = assets.some(
    ({ status, may }) => status === 'awaiting_approval' && may.approve,
  );
  console.log(`Next: millrace ${canApprove ? 'approve' : 'status'} --batch ${batchId}`);
}

async function noteNamesakes(api: Client, files: FileWithSidecar[], meta?: Fields): Promise<void> {
  const metadata = Object.fromEntries(meta ?? []);
  for (const some of chunks(files, NAMES_A_REQUEST)) {
    const names = some.map(([file]) => nameOf(file).replace(/\p{Cc}/gu, ' '));
    const { items } = await api.call<{ items: Namesakes[] }>('POST', '/uploads/existing', {
      json: { names, metadata },
    });
    for (const { name, candidates, id } of items) {
      const others = candidates.map(
        (each) =>
          `\n  ${printable(`${each.id}  ${each.path}  from ${each.uploadedBy ?? 'someone else'}`)}`,
      );
      const advice = id
        ? `use --version-of ${id}.`
        : `give --version-of the id of the one that it replaces:${others.join('')}`;
      console.error(
        `${printable(name)} already exists, and this makes another asset. For a new version, ${advice}`,
      );
    }
  }
}

async function sendAll(
  api: Client,
  files: FileWithSidecar[],
  fields: Record<string, string | undefined>,
): Promise<Outcome[]> {
  const total = files.flat().reduce((sum, { bytes }) => sum + bytes, 0);
  const bar = startByteBar(`Uploading ${counted(files.length, 'file')}`, total);
  let outage: UnreachableError | undefined;
  const outcomes = await pLimit(PARALLEL_REQUESTS).map(files, async (group): Promise<Outcome> => {
    try {
      if (outage) throw outage;
      return await sendFiles(api, group, fields, (bytes) => bar.increment(bytes));
    } catch (error) {
      if (error instanceof UnreachableError) outage = error;
      return { file: group[0].label ?? group[0].path, error: messageOf(error) };
    }
  });
  bar.stop();
  return outcomes;
}

interface Progress {
  batch: Batch;
  model: TaggingStatus;
}

/** Counts the unfinished assets. That includes untagged ones if the model is ready or loading. */
function unfinishedOf({ batch, model }: Progress): number {
  const willBeTagged = model.state === 'ready' || model.state === 'preparing';
  return Math.max(batch.counts.processing, willBeTagged ? batch.awaitingTags : 0);
}

function describeProgress(progress: Progress): string {
  const { batch, model } = progress;
  if (model.state === 'preparing' && model.message && batch.awaitingTags > 0) return model.message;
  return `Processed ${batch.total - unfinishedOf(progress)} of ${batch.total}`;
}

async function whenProcessed(
  api: Client,
  batchId: string,
  sent: AssetView[],
): Promise<AssetView[]> {
  const { batch, model } = await follow(
    async (): Promise<Progress> => ({
      batch: await fetchBatch(api, batchId),
      model: await api.call<TaggingStatus>('GET', '/tagging'),
    }),
    (progress) => unfinishedOf(progress) === 0,
    describeProgress,
  );
  if (batch.awaitingTags > 0 && model.message) console.error(printable(model.message));
  const latest = new Map<string, AssetView>();
  for await (const asset of api.search({ batch: batchId })) latest.set(asset.id, asset);
  return sent.map((asset) => latest.get(asset.id) ?? asset);
}
