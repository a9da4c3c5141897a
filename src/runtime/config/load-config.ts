import { existsSync } from 'node:fs';
import path from 'node:path';
import {
  isMap,
  isNode,
  isPair,
  isScalar,
  LineCounter,
  parseDocument,
  visit,
  type Document,
} from 'yaml';
import { PermanentError } from '../../platform/errors.ts';
import { readTextFile } from '../../platform/read-text.ts';
import { describeIssue } from '../../platform/validation.ts';
import type { Metadata } from '../../platform/metadata.ts';
import { configSchema, type Sections } from './schema.ts';
import { fillVariables } from './variables.ts';

const DEFAULT_FILE = 'millrace.yaml';

export interface ConfigFile {
  file: string;
  exists: boolean;
  /** Its content, with each `${NAME}` as it was written. */
  written: Metadata;
  sections: Sections;
}

/** Reads and checks the named file, else `millrace.yaml` if there is one, else gives the defaults. */
export async function loadConfig(
  named: string | undefined,
  environment: NodeJS.ProcessEnv = process.env,
): Promise<ConfigFile> {
  const file = path.resolve(named ?? DEFAULT_FILE);
  const exists = named !== undefined || existsSync(file);
  const lineCounter = new LineCounter();
  const text = exists ? await readTextFile(file) : '';
  const document = parseDocument(text, { lineCounter, merge: true });
  const [syntaxError] = document.errors;
  if (syntaxError) throw new PermanentError(`${file}: ${syntaxError.message}`);
  keepCodesAsWritten(document);

  // A section whose lines are all commented out is null, and means the same as none.
  if (isMap(document.contents)) {
    const { contents } = document;
    contents.items = contents.items.filter(({ value }) => !isScalar(value) || value.value !== null);
  }
  const describe = (keys: PropertyKey[], problem: string): string => {
    const offset = offsetOf(document, keys);
    return `${file}${offset === undefined ? '' : `, line ${lineCounter.linePos(offset).line}`}: ${problem}`;
  };
  const written = (document.toJS() ?? {}) as Metadata;
  const filled = fillVariables(written, (name, keys) => {
    const value = environment[name];
    if (value) return value;
    throw new PermanentError(describe(keys, `the variable ${name} is not set.`));
  });
  const result = configSchema(path.dirname(file)).safeParse(filled);
  if (result.success) return { file, exists, written, sections: result.data };
  const problems = result.error.issues.map((issue) =>
    describe(
      [...issue.path, ...(issue.code === 'unrecognized_keys' ? issue.keys : [])],
      describeIssue(issue),
    ),
  );
  throw new PermanentError(problems.join('\n'));
}

/**
 * Keeps values such as `007` and `1.10` in rules as text. They are codes to compare or set, and
 * would lose digits as numbers.
 */
function keepCodesAsWritten(document: Document): void {
  const isRulePart = (node: unknown): boolean =>
    isPair(node) &&
    isScalar(node.key) &&
    ['when', 'set', 'obsolete', 'metadata'].includes(String(node.key.value));
  visit(document, {
    Scalar(_, node, ancestors) {
      const isRespelled = typeof node.value === 'number' && String(node.value) !== node.source;
      if (isRespelled && ancestors.some(isRulePart)) node.value = node.source;
    },
  });
}

/** The offset of the invalid value in the file or, if it is missing, of its nearest ancestor. */
function offsetOf(document: Document, keys: PropertyKey[]): number | undefined {
  for (let length = keys.length; length > 0; length--) {
    const node = document.getIn(keys.slice(0, length), true);
    if (isNode(node)) return node.range?.[0];
  }
  return undefined;
}
