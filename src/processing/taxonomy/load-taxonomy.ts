import path from 'node:path';
import { messageOf, PermanentError } from '../../platform/errors.ts';
import { installedFile } from '../../platform/installation.ts';
import { tablesOf } from '../../platform/office/workbook-tables.ts';
import { isWorkbookName } from '../../platform/office/workbook.ts';
import { readTextFile } from '../../platform/read-text.ts';
import { csvFormat, readTable, TERM_COLUMNS } from './formats/csv.ts';
import {
  LineFault,
  MAX_DEPTH,
  type ReadOptions,
  type TaxonomyFormat,
  type TermEntry,
} from './formats/format.ts';
import { linesFormat } from './formats/lines.ts';
import { skosFormat } from './formats/skos.ts';
import { jsonFormat, yamlFormat } from './formats/yaml.ts';
import { LEVEL_SEPARATOR, pathKey, Taxonomy } from './taxonomy.ts';

const FORMATS: TaxonomyFormat[] = [linesFormat, csvFormat, jsonFormat, yamlFormat, skosFormat];

/** Reads a taxonomy file, or with none the starter taxonomy. A fault is a `PermanentError`. */
export async function loadTaxonomy(
  file: string | undefined,
  options: ReadOptions = {},
): Promise<Taxonomy> {
  file ??= installedFile('data/starter-taxonomy.yaml');
  const name = `The taxonomy ${file}`;
  try {
    if (isWorkbookName(file)) return new Taxonomy(await entriesInSheets(file, name, options));
    const format = formatOf(file);
    const text = await readTextFile(file);
    return new Taxonomy(await checked(name, options, (told) => format.read(text, told)));
  } catch (cause) {
    if (cause instanceof PermanentError) throw cause;
    const remedy = 'Check the "taxonomy" setting';
    throw new PermanentError(`${name} cannot be read (${messageOf(cause)}). ${remedy}.`, { cause });
  }
}

/** Each sheet has its own layout and ids. A term that is on several sheets is one term. */
async function entriesInSheets(
  file: string,
  name: string,
  options: ReadOptions,
): Promise<TermEntry[]> {
  const sheets: TermEntry[][] = [];
  const onNote = options.onNote ?? ((): void => {});
  for await (const { sheet, rows } of tablesOf(file, name, TERM_COLUMNS, { onNote })) {
    const place = sheet === undefined ? name : `${name}, sheet "${sheet}"`;
    sheets.push(await checked(place, options, (told) => readTable(rows, told)));
  }
  return sheets.flat();
}

/** Reads and checks the entries of a file or a sheet, and names that `place` in faults and notes. */
async function checked(
  place: string,
  options: ReadOptions,
  read: (options: ReadOptions) => TermEntry[] | Promise<TermEntry[]>,
): Promise<TermEntry[]> {
  const onNote = (note: string): void => options.onNote?.(`${place}: ${note}`);
  try {
    const entries = (await read({ ...options, onNote })).map(withPlainSpaces);
    checkEntries(entries);
    return entries;
  } catch (error) {
    if (!(error instanceof LineFault)) throw error;
    throw new PermanentError(`${place}, line ${error.line}: ${error.message}.`);
  }
}

function formatOf(file: string): TaxonomyFormat {
  const extension = path.extname(file).toLowerCase();
  const format = FORMATS.find(({ extensions }) => extensions.includes(extension));
  if (format) return format;
  const known = FORMATS.flatMap(({ extensions }) => extensions).filter(Boolean);
  throw new PermanentError(
    `The taxonomy ${file} is in a format that cannot be read. Save it as one of ${known.join(', ')}.`,
  );
}

/** Turns line breaks and non-breaking spaces in names into plain spaces. */
function withPlainSpaces({ levels, synonyms, line }: TermEntry): TermEntry {
  const tidy = (name: string): string =>
    name
      .replace(/[\u200b\ufeff]/g, '')
      .replace(/\s+/g, ' ')
      .trim();
  return { levels: levels.map(tidy), synonyms: synonyms.map(tidy).filter(Boolean), line };
}

function checkEntries(entries: TermEntry[]): void {
  if (entries.length === 0) throw new LineFault(1, 'the file has no terms. Add at least one');
  const lineByPath = new Map<string, number>();
  for (const { levels, line } of entries) {
    const written = levels.join(LEVEL_SEPARATOR);
    if (levels.length > MAX_DEPTH) {
      throw new LineFault(line, `the term is more than ${MAX_DEPTH} levels deep. Move it up`);
    }
    if (levels.includes('')) {
      throw new LineFault(line, `"${written}" has a level with no name. Name it or remove it`);
    }
    const earlier = lineByPath.get(pathKey(levels));
    if (earlier !== undefined) {
      throw new LineFault(line, `"${written}" is already on line ${earlier}. Remove one of them`);
    }
    lineByPath.set(pathKey(levels), line);
  }
}
