import { normalizeEncoding } from '@exodus/bytes/encoding.js';
import { SaxesParser } from 'saxes';
import { messageOf, PermanentError } from '../../../platform/errors.ts';
import type { Metadata } from '../../../platform/metadata.ts';
import { MAX_RECORD_LENGTH, type Format } from './format.ts';
import { GOOGLE_NAMESPACE, MERCHANT_RECORDS, MERCHANT_URLS, productOf } from './merchant.ts';
import { addChild, fieldsOf, newElement, type XmlElement } from './xml-elements.ts';

const DEEPEST = 100;

/** The parser opens no file or URL, and expands no entity but XML's own five. */
export const xml: Format = {
  extensions: ['xml', 'rss', 'atom'],
  unit: 'record',
  usualFields: { url: ['url', ...MERCHANT_URLS] },

  declaredEncoding(start) {
    const [, declared = ''] = /^\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)/.exec(start) ?? [];
    // If this could be read byte by byte it is not UTF-16, whatever .NET has written.
    return /^(?!utf)/.test(normalizeEncoding(declared) ?? 'utf') ? declared : undefined;
  },

  async read(text, { name, records }, take) {
    const reader = new RecordReader(name, records);
    let position = 0;
    for await (const piece of text) {
      for (const value of reader.write(piece)) take({ position: ++position, value });
    }
    reader.end();
  },
};

class RecordReader {
  readonly #parser = new SaxesParser();
  readonly #name: string;
  readonly #records: string | undefined;
  readonly #googlePrefixes = new Set(['g:']);
  /** The names of the open elements, and those of them that are part of a record. */
  readonly #path: string[] = [];
  readonly #open: XmlElement[] = [];
  readonly #parsed: Metadata[] = [];
  #wanted: string[] = [];
  #isMerchant = false;
  #count = 0;
  #written = 0;
  /** Where the open record starts, or else the last tag ends. */
  #start = 0;
  #lineOfTag = 1;

  constructor(name: string, records: string | undefined) {
    this.#name = name;
    this.#records = records;
    const addText = (text: string): void => {
      const element = this.#open.at(-1);
      if (!element) return;
      element.text += text;
      element.hasOwnText ||= text.trim() !== '';
    };
    this.#parser.on('opentag', (tag) => this.#openTag(tag.name, tag.attributes));
    this.#parser.on('text', addText);
    this.#parser.on('cdata', addText);
    this.#parser.on('closetag', () => this.#closeTag());
  }

  /** Gives the records that this piece completes. */
  write(piece: string): Metadata[] {
    // Scripts that write feeds often let a blank line slip out before the declaration.
    const text = this.#written === 0 ? piece.trimStart() : piece;
    this.#written += text.length;
    try {
      this.#parser.write(text);
    } catch (error) {
      if (error instanceof PermanentError) throw error;
      const cause = messageOf(error).replace(/^(\d+):\d+: (.*?)\.?$/s, '$2, at line $1');
      const hint = /entity/.test(cause)
        ? ' Write & as &amp;, and other characters as they are.'
        : '';
      throw this.#failure(`it is not well-formed XML (${cause.slice(0, 100)}).${hint}`);
    }
    this.#checkLength(this.#written);
    return this.#parsed.splice(0);
  }

  end(): void {
    try {
      this.#parser.close();
    } catch {
      throw this.#failure('it is cut short.');
    }
    if (this.#count > 0) return;
    throw new PermanentError(
      `${this.#name} has no element at ${this.#wanted.join('.')}, as after an export that failed. ` +
        'If its records are elsewhere, set `records` to their path.',
    );
  }

  #openTag(written: string, attributes: Record<string, string>): void {
    this.#lineOfTag = this.#parser.line;
    for (const name in attributes) {
      if (name.startsWith('xmlns:') && attributes[name]?.includes(GOOGLE_NAMESPACE))
        this.#googlePrefixes.add(`${name.slice('xmlns:'.length)}:`);
    }
    const prefix = written.slice(0, written.indexOf(':') + 1);
    const name = written.slice(prefix.length);
    if (this.#path.length === 0) this.#chooseRecords(name);
    if (this.#path.push(name.toLowerCase()) > DEEPEST)
      throw this.#failure(`the next is nested more than ${DEEPEST} levels deep.`);
    if (this.#open.length === 0) {
      this.#start = this.#parser.position;
      if (!this.#isAtRecord()) return;
    }
    const isGoogle = this.#googlePrefixes.has(prefix);
    this.#open.push(newElement(isGoogle ? name : written, attributes, isGoogle));
  }

  #closeTag(): void {
    this.#path.pop();
    const [element, parent] = [this.#open.pop(), this.#open.at(-1)];
    if (element && parent) return addChild(parent, element);
    if (element) {
      this.#checkLength(this.#parser.position);
      this.#count++;
      this.#parsed.push(this.#isMerchant ? productOf(element) : fieldsOf(element));
    }
    this.#start = this.#parser.position;
  }

  #chooseRecords(root: string): void {
    const usual = MERCHANT_RECORDS.get(root);
    const records = this.#records ?? usual;
    if (records === undefined)
      throw new PermanentError(
        `${this.#name} is not RSS or Atom, but starts with <${root}>. Set \`records\` to the path ` +
          'of its records, such as catalog.product.',
      );
    const levels = records.toLowerCase().split(/[./]/).filter(Boolean);
    this.#wanted = levels.map((level) => level.replace(/^.*:/, ''));
    // Other formats call their root <feed> too.
    this.#isMerchant = usual?.endsWith(`.${this.#wanted.at(-1)}`) ?? false;
  }

  /** The path may leave out its first levels. */
  #isAtRecord(): boolean {
    const skipped = this.#path.length - this.#wanted.length;
    return skipped >= 0 && this.#wanted.every((level, at) => level === this.#path[skipped + at]);
  }

  #checkLength(position: number): void {
    if (position - this.#start > MAX_RECORD_LENGTH)
      throw this.#failure('the next is longer than 4 MB.');
  }

  #failure(seeming: string): Error {
    // After a bare &, the parser takes all that follows for an entity's name, and fails much later.
    const { entity } = this.#parser as unknown as { entity: string };
    const problem =
      /[<\s]/.test(entity) || seeming.includes('entity name')
        ? `it is not well-formed XML (a bare &, after a tag in line ${this.#lineOfTag}). Write it as &amp;.`
        : seeming;
    return new PermanentError(
      `${this.#name} cannot be read beyond record ${this.#count}: ${problem}`,
    );
  }
}
