import type { Json } from '../../../platform/metadata.ts';

export const FORMAT_NAMES = ['json', 'jsonl', 'csv', 'xlsx', 'xml', 'salsify', 'zip'] as const;
export type FormatName = (typeof FORMAT_NAMES)[number];

export const MAX_RECORD_LENGTH = 4 * 2 ** 20;

export type RawRecord = { position: number } & (
  | {
      value: Json;
      /** The value's JSON text, if the reader already has it. */
      json?: string;
    }
  /** It could not be read. Without `possibleKeys`, it could be about any asset. */
  | { fault: string; possibleKeys?: string[] }
);

export interface Reading {
  /** For messages. */
  name: string;
  /** What the key's column may be called. */
  keyNames: string[];
  /** Where the records are in a JSON document. */
  records: string | undefined;
  /** A folder for temporary files. */
  scratch: string;
}

export interface Format {
  extensions: string[];
  /** What `position` counts. */
  unit: 'line' | 'record';
  /** Field names that the format fixes. */
  fields?: Record<string, string[]>;
  /** Field names that it usually has, in place of the other formats'. A feed may give others. */
  usualFields?: Record<string, string[]>;
  /** The encoding that a file names at its start, which is given as Latin-1. */
  declaredEncoding?: (start: string) => string | undefined;
  /** Whether the same record may appear more than once in a file. */
  repeats?: true;
  /** Calls `take` for each record. Throws if the text cannot be read to its end. */
  read(
    text: AsyncIterable<string>,
    reading: Reading,
    take: (record: RawRecord) => void,
  ): Promise<void>;
}
