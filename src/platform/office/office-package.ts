import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { StringDecoder } from 'node:string_decoder';
import { crc32 } from 'node:zlib';
import { SaxesParser } from 'saxes';
import { openPromise, type Entry, type ZipFile } from 'yauzl';

/** Element and attribute names come without their prefixes, which differ between programs. */
export interface XmlHandlers {
  open?(name: string, attributes: Record<string, string>): void;
  text?(text: string): void;
  close?(name: string): void;
}

function withoutPrefix(name: string): string {
  return name.slice(name.indexOf(':') + 1);
}

/** A Word, PowerPoint or Excel file, which is a ZIP archive of XML parts. */
export class OfficePackage {
  readonly #zip: ZipFile;
  readonly #parts: Map<string, Entry>;

  private constructor(zip: ZipFile, parts: Map<string, Entry>) {
    this.#zip = zip;
    this.#parts = parts;
  }

  static async open(file: string): Promise<OfficePackage> {
    const zip = await openPromise(file, { autoClose: false });
    const parts = new Map<string, Entry>();
    try {
      for await (const entry of zip.eachEntry()) parts.set(entry.fileName.toLowerCase(), entry);
    } catch (error) {
      zip.close();
      throw error;
    }
    return new OfficePackage(zip, parts);
  }

  /** The matching parts' names, in lower case, with `slide2` before `slide10`. */
  find(pattern: RegExp): string[] {
    const names = [...this.#parts.keys()].filter((name) => pattern.test(name));
    return names.sort(new Intl.Collator('en', { numeric: true }).compare);
  }

  /** A part's size when it is expanded, or 0 if there is no such part. */
  sizeOf(part: string): number {
    return this.#parts.get(part.toLowerCase())?.uncompressedSize ?? 0;
  }

  read(part: string): Promise<Buffer> {
    return buffer(this.#chunksOf(part));
  }

  /** Parses a part as a stream, and yields after each chunk so that the caller can act or stop. */
  async *scan(part: string, handlers: XmlHandlers): AsyncGenerator<void, void> {
    const parser = new SaxesParser({ position: false });
    parser.on('opentag', ({ name, attributes }) => {
      const entries = Object.entries(attributes).map(([key, value]) => [
        withoutPrefix(key),
        value as string,
      ]);
      handlers.open?.(withoutPrefix(name), Object.fromEntries(entries) as Record<string, string>);
    });
    parser.on('text', (text) => handlers.text?.(text));
    parser.on('cdata', (text) => handlers.text?.(text));
    parser.on('closetag', ({ name }) => handlers.close?.(withoutPrefix(name)));
    const decoder = new StringDecoder();
    for await (const chunk of this.#chunksOf(part)) {
      parser.write(decoder.write(chunk));
      yield;
    }
    parser.close();
  }

  /** Parses the whole of a part. A part that is absent counts as empty. */
  async parse(part: string, handlers: XmlHandlers): Promise<void> {
    if (this.sizeOf(part) === 0) return;
    const chunks = this.scan(part, handlers);
    while (!(await chunks.next()).done);
  }

  /** The targets that a part refers to, by id. `type` is the last word of the relationship's. */
  async relationshipsOf(part: string, type: string): Promise<Map<string, string>> {
    const { dir, base } = path.posix.parse(part);
    const targets = new Map<string, string>();
    await this.parse(`${dir}/_rels/${base}.rels`, {
      open(_, { Id = '', Type = '', Target = '' }) {
        if (Type.endsWith(`/${type}`)) targets.set(Id, Target);
      },
    });
    return targets;
  }

  close(): void {
    this.#zip.close();
  }

  /** yauzl does not check the checksum, and many a damaged byte still gives well-formed XML. */
  async *#chunksOf(part: string): AsyncGenerator<Buffer> {
    const entry = this.#parts.get(part.toLowerCase());
    if (!entry) throw new Error(`its part ${part} is missing`);
    const chunks: AsyncIterable<Buffer> = await this.#zip.openReadStreamPromise(entry);
    let checksum = 0;
    for await (const chunk of chunks) {
      checksum = crc32(chunk, checksum);
      yield chunk;
    }
    if (checksum !== entry.crc32) throw new Error(`its part ${part} is damaged`);
  }
}
