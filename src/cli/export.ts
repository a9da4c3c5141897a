import { createHash } from 'node:crypto';
import {
  createReadStream,
  createWriteStream,
  existsSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import { mkdir, open, readdir, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { assetRoute } from '../client/api-client.ts';
import { createClient, type Client } from '../client/client.ts';
import { withRetries } from '../client/with-retries.ts';
import { asksForApproved, exportFilter } from '../outlets/export/approved-only.ts';
import type { ExportedAsset } from '../outlets/export/exported-asset.ts';
import type { ManifestEntry } from '../outlets/export/manifest.ts';
import { longName, SidecarNames, type Holders } from '../outlets/export/sidecar-names.ts';
import { digestOf } from '../platform/digest.ts';
import { messageOf, PermanentError, UnreachableError } from '../platform/errors.ts';
import { counted, printable, printJson } from './output.ts';
import { chosenFilter, withFilterOptions, type Selection } from './selection.ts';

/** Hidden, so that an upload of an unfinished export leaves them out. */
const [PARTIAL_FILE, PARTIAL_MANIFEST, CLAIMS] = ['.file.part', '.manifest.part', '.sidecars'];

export function addExportCommands(program: Command): void {
  program
    .command('download')
    .description("save an asset's original")
    .argument('<id>')
    .argument('<file>')
    .option('--with-metadata', 'write the current public metadata into the copy')
    .action(async (id: string, file: string, query: { withMetadata?: boolean }) => {
      const body = await createClient().stream('GET', `${assetRoute(id)}/original`, { query });
      await pipeline(body, createWriteStream(file));
    });

  withFilterOptions(program.command('export'))
    .description('write originals, XMP sidecars and a manifest to a folder; run it again to resume')
    .argument('<folder>')
    .option('--all', 'every asset')
    .option('--json', 'print JSON')
    .action(exportAssets);
}

async function exportAssets(
  folder: string,
  options: Selection & { json?: boolean },
): Promise<void> {
  const { entryOf, MANIFEST_NAME, manifestLine } = await import('../outlets/export/manifest.ts');
  const filter = exportFilter(chosenFilter([], options) ?? {});
  const query = { approved: asksForApproved(filter) };
  const api = createClient();
  await api.searchPage({ ...filter, limit: 1, countTo: 0 });
  await mkdir(folder, { recursive: true });
  const present = await readdir(folder);
  if (present.length > 0 && !present.includes(MANIFEST_NAME) && !present.includes(PARTIAL_MANIFEST))
    throw new PermanentError(
      `${folder} holds other files. Name an empty folder, or an earlier export.`,
    );

  const counts = { written: 0, present: 0, held: 0, failed: 0 };
  await rm(path.join(folder, CLAIMS), { recursive: true, force: true });
  await mkdir(path.join(folder, CLAIMS));
  const names = new SidecarNames(holdersIn(path.join(folder, CLAIMS)));
  // Earlier runs' files are still in the folder, so they and their sidecars keep their names.
  for await (const { file } of earlierFilesIn(folder)) names.add(file);
  if (present.length > 0) await removeHeldCopies(api, folder, names);
  const manifest = await open(path.join(folder, PARTIAL_MANIFEST), 'w');
  try {
    for await (const found of api.search({ ...filter, sort: 'createdAt' })) {
      let entry: ExportedAsset = entryOf(found);
      try {
        const outcome = await withRetries(
          () => {},
          async () => {
            entry = await api.call('GET', `${assetRoute(found.id)}/export`, { query });
            return exportOne(api, entry, folder, names);
          },
        );
        counts[outcome]++;
      } catch (error) {
        if (!(error instanceof PermanentError)) throw error;
        counts.failed++;
        entry = { ...entry, error: messageOf(error) };
      }
      if (entry.error)
        console.error(printable(`${entry.id}: ${entry.error}${leftBehind(folder, entry)}`));
      await manifest.write(manifestLine(entry));
    }
  } finally {
    await manifest.close();
  }
  await rm(path.join(folder, CLAIMS), { recursive: true });
  await rename(path.join(folder, PARTIAL_MANIFEST), path.join(folder, MANIFEST_NAME));

  if (counts.failed > 0) process.exitCode = 1;
  if (options.json) return printJson(counts);
  const held = counts.held > 0 ? `${counts.held} on hold and left out, ` : '';
  console.log(
    `export: ${counted(counts.written, 'file')} written, ${counts.present} already there, ${held}${counts.failed} failed`,
  );
}

async function exportOne(
  api: Client,
  asset: ExportedAsset,
  folder: string,
  names: SidecarNames,
): Promise<'written' | 'present' | 'held'> {
  if (asset.status === 'held') return 'held';
  if (asset.path === null || asset.sidecar === undefined) throw new PermanentError(asset.error);
  const file = fileIn(folder, asset.path);
  const partial = path.join(folder, PARTIAL_FILE);
  const displaced = names.add(file);
  if (displaced && existsSync(displaced.from)) await rename(displaced.from, displaced.to);
  const isPresent = existsSync(file) && (await sha256Of(file)) === asset.sha256;
  if (!isPresent) {
    const body = await api.stream('GET', `${assetRoute(asset.id)}/original`, {
      query: { version: asset.version },
    });
    await pipeline(body, createWriteStream(partial)).catch((error: NodeJS.ErrnoException) => {
      throw error.syscall === 'write' || error.syscall === 'open'
        ? error
        : new UnreachableError(messageOf(error));
    });
    if ((await sha256Of(partial)) !== asset.sha256)
      throw new PermanentError('The file that arrived has another hash. Run `millrace verify`.');
    await mkdir(path.dirname(file), { recursive: true });
    await rename(partial, file);
  }

  await writeFile(partial, asset.sidecar);
  // An earlier run may have given the sidecar its longer name, which an upload would prefer.
  await rm(longName(file), { force: true });
  await rename(partial, names.of(file));
  return isPresent ? 'present' : 'written';
}

/** A file that is left out now may be there from an earlier run. */
function leftBehind(folder: string, entry: ExportedAsset): string {
  const file = entry.path === null ? undefined : fileIn(folder, entry.path);
  return file && existsSync(file) ? ` An earlier export's copy is still at ${file}.` : '';
}

function fileIn(folder: string, assetPath: string): string {
  return path.join(folder, path.posix.normalize(assetPath));
}

/** The files that the last whole run wrote, and those of a run that was interrupted since. */
async function* earlierFilesIn(folder: string): AsyncGenerator<ManifestEntry & { file: string }> {
  const { MANIFEST_NAME } = await import('../outlets/export/manifest.ts');
  const manifests = [MANIFEST_NAME, PARTIAL_MANIFEST].map((name) => path.join(folder, name));
  for (const manifest of manifests.filter(existsSync)) {
    for await (const line of (await open(manifest)).readLines()) {
      try {
        const entry = JSON.parse(line) as ManifestEntry;
        if (entry.error === undefined && entry.path !== null)
          yield { ...entry, file: fileIn(folder, entry.path) };
      } catch (error) {
        // A damaged line must not block the export, which writes a new manifest.
        if (!(error instanceof SyntaxError)) throw error;
      }
    }
  }
}

/** Held assets are asked for apart, because the export's own filter may no longer find them. */
async function removeHeldCopies(api: Client, folder: string, names: SidecarNames): Promise<void> {
  const held = new Set<string>();
  for await (const { id } of api.search({ availability: 'held' })) held.add(id);
  for await (const { id, sha256, file } of earlierFilesIn(folder)) {
    if (!held.has(id) || !existsSync(file)) continue;
    const isOurs = (await sha256Of(file)) === sha256;
    if (isOurs) for (const each of [names.of(file), file]) await rm(each, { force: true });
    const outcome = isOurs ? 'so its copy was removed from' : 'and a changed copy is still at';
    console.error(printable(`${id}: It is on hold, ${outcome} ${file}.`));
  }
}

/** The names that this run has given out are noted on disk, so that memory stays flat. */
function holdersIn(folder: string): Holders {
  const noteOf = (name: string): string =>
    path.join(folder, createHash('sha256').update(name).digest('hex'));
  return {
    get: (name) => (existsSync(noteOf(name)) ? readFileSync(noteOf(name), 'utf8') : undefined),
    set: (name, file) => writeFileSync(noteOf(name), file),
  };
}

function sha256Of(file: string): Promise<string> {
  return digestOf('sha256', createReadStream(file));
}
