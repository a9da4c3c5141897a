import { pipeline, Readable } from 'node:stream';
import { crc32, createInflateRaw } from 'node:zlib';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import type { ByteRanges } from '../../platform/byte-ranges.ts';
import { codeOf, messageOf, PermanentError } from '../../platform/errors.ts';
import { checkEntryCount, damagedZip, entryScreen } from './zip-rules.ts';

const UNICODE_PATH_FIELD = 0x7075;
const INDEX_ENTRY_MARK = Buffer.from('PK\x01\x02');
const SMALL_BLOCK_BYTES = 66 * 1024;
const LARGE_BLOCK_BYTES = 4 * 2 ** 20;

export interface ZipMember extends Pick<
  Entry,
  'crc32' | 'compressedSize' | 'compressionMethod' | 'relativeOffsetOfLocalHeader'
> {
  path: string;
  bytes: number;
}

/** A ZIP whose index has passed the rules. */
export class ZipArchive {
  /** By path. Of two files with one path, the later has replaced the earlier. */
  readonly members = new Map<string, ZipMember>();
  readonly name: string;
  readonly #blocks: BlockReader;
  readonly #zip: ZipFile;

  private constructor(name: string, blocks: BlockReader, zip: ZipFile) {
    this.name = name;
    this.#blocks = blocks;
    this.#zip = zip;
  }

  /** Takes `source` over, and closes it if the ZIP is refused. */
  static async open(source: ByteRanges, name: string, encoding?: string): Promise<ZipArchive> {
    const blocks = new BlockReader(source);
    try {
      const options = { autoClose: false, decodeStrings: false };
      const zip = await yauzl.fromRandomAccessReaderPromise(blocks, source.bytes, options);
      checkEntryCount(name, zip.entryCount);
      const archive = new ZipArchive(name, blocks, zip);
      await archive.#readIndex(entryScreen(name, source.bytes, encoding));
      return archive;
    } catch (error) {
      await source.close();
      throw blocks.blame(name, error);
    }
  }

  /** Throws as soon as there are more bytes than the index says, or at the end if they are wrong. */
  async *read(member: ZipMember): AsyncGenerator<Uint8Array> {
    const damaged = (why: string): Error => damagedZip(this.name, `${member.path}: ${why}`);
    const { fileDataStart: start } = await this.#zip
      .readLocalFileHeaderPromise(member as unknown as Entry, { minimal: true })
      .catch((error: unknown) => Promise.reject(this.#blocks.blame(this.name, error)));
    const packed = this.#blocks.range(start, start + member.compressedSize);
    const content: AsyncIterable<Uint8Array> =
      member.compressionMethod === 0
        ? packed
        : pipeline(Readable.from(packed), createInflateRaw({ chunkSize: 64 * 1024 }), () => {});
    let [bytes, checksum] = [0, 0];
    try {
      for await (const chunk of content) {
        bytes += chunk.length;
        if (bytes > member.bytes) throw damaged('it is larger than the index says');
        checksum = crc32(chunk, checksum);
        yield chunk;
      }
    } catch (error) {
      throw codeOf(error)?.startsWith('Z_') ? damaged(messageOf(error)) : error;
    }
    if (bytes < member.bytes || checksum !== member.crc32) throw damaged('its checksum is wrong');
  }

  close(): Promise<void> {
    return this.#blocks.source.close();
  }

  async #readIndex(screen: ReturnType<typeof entryScreen>): Promise<void> {
    await this.#correctCount();
    for await (const entry of this.#zip.eachEntry()) {
      await this.#correctCount();
      const { fileNameRaw, extraFields, uncompressedSize: bytes, compressionMethod } = entry;
      const path = screen({
        rawName: fileNameRaw,
        unicodeName: extraFields.some(({ id }) => id === UNICODE_PATH_FIELD)
          ? yauzl.getFileNameLowLevel(entry.generalPurposeBitFlag, fileNameRaw, extraFields, true)
          : undefined,
        bytes,
        method: compressionMethod,
        isEncrypted: entry.isEncrypted(),
        externalAttributes: entry.externalFileAttributes,
      });
      if (path === undefined) continue;
      // A whole entry is several times as large, and all of them are kept.
      const { crc32, compressedSize, relativeOffsetOfLocalHeader } = entry;
      const place = { compressedSize, compressionMethod, relativeOffsetOfLocalHeader };
      this.members.set(path, { path, bytes, crc32, ...place });
    }
  }

  /** Without ZIP64 the count of entries starts again at 65,536, and yauzl would stop at that count. */
  async #correctCount(): Promise<void> {
    const zip = this.#zip;
    if (zip.entriesRead < zip.entryCount) return;
    const next = await this.#blocks.bytesAt(Number(zip.readEntryCursor), 4);
    if (next.equals(INDEX_ENTRY_MARK)) zip.entryCount += 2 ** 16;
  }
}

/** yauzl makes two small reads for each entry, which over a network would take hours. */
class BlockReader extends yauzl.RandomAccessReader {
  readonly source: ByteRanges;
  readonly #failures = new WeakSet<object>();
  #block = { start: 0, data: Buffer.alloc(0) };

  constructor(source: ByteRanges) {
    super();
    this.source = source;
  }

  override read(
    buffer: Buffer,
    offset: number,
    length: number,
    position: number,
    done: (error: Error | null, bytesRead?: number) => void,
  ): void {
    this.bytesAt(position, length).then(
      (data) => done(null, data.copy(buffer, offset)),
      (error: Error) => {
        this.#failures.add(error);
        done(error);
      },
    );
  }

  /** A small file has usually come with its header already. */
  async *range(start: number, end: number): AsyncGenerator<Uint8Array> {
    const held = this.#held(start, end - start);
    yield* held ? [held] : this.source.read(start, end);
  }

  /** A failure to get the bytes may pass, and is no fault of the ZIP. */
  blame(zip: string, error: unknown): Error {
    const isKnown = error instanceof PermanentError || this.#failures.has(error as object);
    return isKnown ? (error as Error) : damagedZip(zip, messageOf(error).replace(/\..*/s, ''));
  }

  #held(position: number, length: number): Buffer | undefined {
    const { start, data } = this.#block;
    const at = position - start;
    return at >= 0 && at + length <= data.length ? data.subarray(at, at + length) : undefined;
  }

  async bytesAt(start: number, length: number): Promise<Buffer> {
    const held = this.#held(start, length);
    if (held) return held;
    const isReadingOn = this.#held(start, 0) !== undefined;
    const size = Math.max(length, isReadingOn ? LARGE_BLOCK_BYTES : SMALL_BLOCK_BYTES);
    const chunks: Uint8Array[] = [];
    for await (const chunk of this.source.read(start, Math.min(start + size, this.source.bytes)))
      chunks.push(chunk);
    this.#block = { start, data: Buffer.concat(chunks) };
    return this.#block.data.subarray(0, length);
  }
}
