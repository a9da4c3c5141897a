import type { TermDefinition } from '../taxonomy.ts';

export interface TermEntry extends TermDefinition {
  line: number;
}

export interface ReadOptions {
  /** For a format that has names in several languages: a tag such as `de` or `en-GB`. */
  language?: string | undefined;
  /** Is told of what is left out, such as a sheet of notes. */
  onNote?: (note: string) => void;
}

/**
 * No real vocabulary is this deep. There is a limit because each level lengthens every path below
 * it.
 */
export const MAX_DEPTH = 50;

/** A file format for taxonomies. The loader checks for blank names and duplicates. */
export interface TaxonomyFormat {
  /** In lower case, with the dot. */
  extensions: string[];
  /** Throws `LineFault`. */
  read(text: string, options: ReadOptions): TermEntry[] | Promise<TermEntry[]>;
}

/** What is wrong on a line, and the remedy. The loader adds the file's name. */
export class LineFault extends Error {
  override name = 'LineFault';
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}
