import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, type YAMLMap } from 'yaml';
import { LineFault, type TaxonomyFormat, type TermEntry } from './format.ts';

const RECORD_FIELDS = ['name', 'synonyms', 'children'];

/** Nested maps and lists of terms. A term is a name, a key, or `{ name, synonyms, children }`. */
export const yamlFormat: TaxonomyFormat = {
  extensions: ['.yaml', '.yml'],
  read: (text) => new YamlReader().read(text),
};

class YamlReader {
  readonly #lines = new LineCounter();
  readonly #entries: TermEntry[] = [];

  read(text: string): TermEntry[] {
    // The failsafe schema keeps names such as 007 and 1.10 as they are written.
    const document = parseDocument(text, {
      schema: 'failsafe',
      lineCounter: this.#lines,
      prettyErrors: false,
      uniqueKeys: false,
    });
    const [error] = document.errors;
    if (error) throw new LineFault(this.#lines.linePos(error.pos[0]).line, error.message);

    const root = document.contents;
    const isWrapped = isMap(root) && root.items.length === 1 && root.has('terms');
    this.#readTerms(isWrapped ? root.get('terms', true) : root, undefined);
    return this.#entries;
  }

  #readTerms(node: unknown, parent: TermEntry | undefined): void {
    if (isEmpty(node)) return;
    if (isSeq(node)) {
      for (const item of node.items) {
        if (isScalar(item) && !isEmpty(item)) this.#addTerm(item, parent);
        else if (isMap(item) && hasField(item, 'name')) this.#readRecord(item, parent);
        else this.#readTerms(item, parent);
      }
    } else if (isMap(node)) {
      for (const { key, value } of node.items) {
        if (parent && isField(key, 'synonyms')) this.#addSynonyms(value, parent);
        // "Children" with a capital is a term that many vocabularies have.
        else if (parent && this.#text(key) === 'children') this.#readTerms(value, parent);
        else this.#readTerms(value, this.#addTerm(key, parent));
      }
    } else {
      const text = this.#text(node);
      const remedy = `Write [${text}] for terms, or { synonyms: [${text}] } for synonyms`;
      throw this.#fault(node, `"${text}" could be a term or a synonym. ${remedy}`);
    }
  }

  #readRecord(record: YAMLMap, parent: TermEntry | undefined): void {
    const name = record.items.find(({ key }) => isField(key, 'name'));
    const term = this.#addTerm(name?.value, parent);
    for (const { key, value } of record.items) {
      if (isField(key, 'synonyms')) this.#addSynonyms(value, term);
      else if (isField(key, 'children')) this.#readTerms(value, term);
      else if (key !== name?.key) {
        const remedy = `Use ${RECORD_FIELDS.join(', ')}`;
        throw this.#fault(key, `"${this.#text(key)}" is not a field of a term. ${remedy}`);
      }
    }
  }

  #addTerm(name: unknown, parent: TermEntry | undefined): TermEntry {
    const own = this.#text(name).split('>');
    const levels = [...(parent?.levels ?? []), ...own.map((level) => level.trim())];
    const entry = { levels, synonyms: [], line: this.#lineOf(name) };
    this.#entries.push(entry);
    return entry;
  }

  #addSynonyms(node: unknown, term: TermEntry): void {
    if (isEmpty(node)) return;
    const words = isSeq(node)
      ? node.items.map((item) => this.#text(item))
      : this.#text(node).split(',');
    term.synonyms = [...term.synonyms, ...words.map((word) => word.trim()).filter(Boolean)];
  }

  #text(node: unknown): string {
    if (isScalar(node)) return String(node.value).trim();
    throw this.#fault(node, 'expected a name. Put quotes around one that has punctuation');
  }

  #fault(node: unknown, message: string): LineFault {
    return new LineFault(this.#lineOf(node), message);
  }

  #lineOf(node: unknown): number {
    return isNode(node) && node.range ? this.#lines.linePos(node.range[0]).line : 1;
  }
}

function isEmpty(node: unknown): boolean {
  return node === null || (isScalar(node) && ['', '~', 'null'].includes(node.source ?? ''));
}

function isField(key: unknown, field: string): boolean {
  return isScalar(key) && String(key.value).toLowerCase() === field;
}

function hasField(map: YAMLMap, field: string): boolean {
  return map.items.some(({ key }) => isField(key, field));
}
