import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { messageOf, PermanentError } from '../errors.ts';
import { installedFile } from '../installation.ts';
import { LineFault, type TaxonomyFormat, type TermEntry } from './formats/format.ts';
import { linesFormat } from './formats/lines.ts';
import { yamlFormat } from './formats/yaml.ts';
import { LEVEL_SEPARATOR, pathKey, Taxonomy } from './taxonomy.ts';

const FORMATS: TaxonomyFormat[] = [linesFormat, yamlFormat];

/** Reads a taxonomy file, or with none the starter taxonomy. A fault is a `PermanentError`. */
export async function loadTaxonomy(file: string | undefined): Promise<Taxonomy> {
  file ??= installedFile('data/starter-taxonomy.yaml');
  const format = formatOf(file);
  const text = await readText(file);
  try {
    const entries = format.read(text);
    checkEntries(entries);
    return new Taxonomy(entries);
  } catch (error) {
    if (!(error instanceof LineFault)) throw error;
    throw new PermanentError(`The taxonomy ${file}, line ${error.line}: ${error.message}.`);
  }
}

function formatOf(file: string): TaxonomyFormat {
  const extension = path.extname(file).toLowerCase();
  const format = FORMATS.find(({ extensions }) => extensions.includes(extension));
  if (format) return format;
  const known = FORMATS.flatMap(({ extensions }) => extensions).filter(Boolean);
  throw new PermanentError(
    `The taxonomy ${file} is in a format that cannot be read. Use one of ${known.join(', ')}.`,
  );
}

async function readText(file: string): Promise<string> {
  const bytes = await readFile(file).catch((cause: unknown) => {
    const remedy = 'Check the "taxonomy" setting';
    const message = `The taxonomy ${file} cannot be read (${messageOf(cause)}). ${remedy}.`;
    throw new PermanentError(message, { cause });
  });
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new PermanentError(`The taxonomy ${file} is not UTF-8 text. Save it as UTF-8.`, {
      cause,
    });
  }
}

function checkEntries(entries: TermEntry[]): void {
  if (entries.length === 0) throw new LineFault(1, 'the file has no terms. Add at least one');
  const lineByPath = new Map<string, number>();
  for (const { levels, line } of entries) {
    const written = levels.join(LEVEL_SEPARATOR);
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
