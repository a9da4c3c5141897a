import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { InvalidArgumentError, type Command } from 'commander';
import type { AssetView } from '../assets/views/asset-schema.ts';
import { assetRoute, ApiError } from '../client/api-client.ts';
import { createClient, type Client } from '../client/client.ts';
import { codeOf, PermanentError } from '../platform/errors.ts';
import type { Library, RowResult } from '../sources/metadata-csv/import-metadata.ts';
import { counted, printable, printJson } from './output.ts';
import { filterOf, withFilterOptions } from './selection.ts';

export function addMetadataCsvCommands(program: Command): void {
  const metadata = program.command('metadata').description("export or import AEM's metadata CSV");

  withFilterOptions(metadata.command('export'))
    .description('write the metadata of every asset, or of those that a filter finds')
    .option('--fields <names>', 'only these, such as title,dc:rights', addNames)
    .option('-o, --output <file>', 'write to a file, not to standard output')
    .action(runExport);

  metadata
    .command('import')
    .description('apply the cells of a CSV file as edits')
    .argument('<file>', 'a CSV or Excel file with an assetPath column')
    .option('--dry-run', 'say what would change, and change nothing')
    .option('--json', 'print JSON')
    .action(runImport);
}

function addNames(list: string, earlier: string[] = []): string[] {
  const names = list.split(',').map((name) => name.trim());
  if (names.includes('')) throw new InvalidArgumentError('Give names, with commas between them.');
  return [...earlier, ...names];
}

async function runExport(options: { fields?: string[]; output?: string }): Promise<void> {
  const { exportMetadata } = await import('../sources/metadata-csv/export-metadata.ts');
  const { fields, output } = options;
  const api = createClient();
  const write = (lines: AsyncIterable<string>): Promise<void> =>
    output === undefined ? print(lines) : pipeline(lines, createWriteStream(output));
  const exported = await exportMetadata(api.search(filterOf(options)), { fields, write });
  const unfiled = exported.unfiled > 0 ? `; left out ${exported.unfiled} with no path yet` : '';
  console.error(`metadata export: ${counted(exported.assets, 'asset')}${unfiled}`);
}

async function print(lines: AsyncIterable<string>): Promise<void> {
  try {
    await pipeline(lines, process.stdout, { end: false });
  } catch (error) {
    if (codeOf(error) !== 'EPIPE') throw error;
  }
}

export function libraryAt(api: Client): Library {
  return {
    async find(path, id) {
      // A file that was exported from another installation has ids that this one does not know.
      const known =
        id &&
        (await api.get(id).catch((error: unknown) => {
          const isUnknown =
            error instanceof ApiError && error.message.startsWith('There is no asset');
          if (!isUnknown || !path) throw error;
        }));
      const byPath = (): Promise<AssetView> =>
        api.call('GET', '/assets/by-path', { query: { path } });
      if (!known) return byPath();
      if (!path || path === `/content/dam${known.path}`) return known;
      const other = await byPath().catch((error: unknown) => {
        if (!(error instanceof PermanentError)) throw error;
      });
      if (other && other.id !== known.id)
        throw new PermanentError('The path and the id name different assets. Clear one of them.');
      return known;
    },
    edit: ({ id }, set) => api.call('PATCH', `${assetRoute(id)}/metadata`, { json: { set } }),
  };
}

async function runImport(
  file: string,
  { dryRun = false, json }: { dryRun?: boolean; json?: boolean },
): Promise<void> {
  const { isWorkbookName } = await import('../platform/office/workbook.ts');
  const { decodeText } = await import('../platform/read-text.ts');
  const { importMetadata, importWorkbook } =
    await import('../sources/metadata-csv/import-metadata.ts');
  const api = createClient();
  // Check the token first, or a wrong one would be reported as an error on every row.
  await api.call('GET', '/assets', { query: { limit: 1 } });

  const counts = { changed: 0, unchanged: 0, rejected: 0 };
  const rows: RowResult[] = [];
  const notes: string[] = [];
  const results = isWorkbookName(file)
    ? importWorkbook(file, libraryAt(api), { dryRun, onNote: (note) => notes.push(note) })
    : importMetadata(decodeText(createReadStream(file), file), libraryAt(api), { dryRun });
  for await (const row of results) {
    counts[row.outcome]++;
    if (row.outcome === 'unchanged' && row.warnings.length === 0) continue;
    if (json) rows.push(row);
    else printRow(row);
  }

  if (counts.rejected > 0) process.exitCode = 1;
  if (json) return printJson({ dryRun, ...counts, rows, notes });
  for (const note of notes) console.error(printable(note));
  const changed = `${counted(counts.changed, 'row')} ${dryRun ? 'would change' : 'changed'}`;
  console.log(
    `metadata import: ${changed}, ${counts.unchanged} unchanged, ${counts.rejected} rejected`,
  );
}

function printRow(row: RowResult): void {
  const place = row.sheet === undefined ? 'Line' : `Sheet "${row.sheet}", line`;
  const about = (text: string): string =>
    printable(`${place} ${row.line}, ${row.path || 'no path'}: ${text}`);
  if (row.outcome === 'rejected') return console.error(about(row.error));
  if (row.outcome === 'changed') console.log(about(JSON.stringify(row.set)));
  for (const warning of row.warnings) console.error(about(warning));
}
