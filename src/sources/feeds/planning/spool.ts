import { closeSync, openSync, readSync, writeSync } from 'node:fs';
import path from 'node:path';
import Database, { type Statement } from 'better-sqlite3';
import { parseExactly } from '../../../platform/exact-json.ts';
import type { Json } from '../../../platform/metadata.ts';
import type { KnownRecord } from './known.ts';
import type { Part } from './parts.ts';
import { hashOfMark } from './record-hash.ts';
import type { FileState } from './replaced-files.ts';
import { recordKeyOf } from './several-urls.ts';

const BUFFER_BYTES = 16 * 2 ** 20;
const PAGE = 1000;

export interface Spooled {
  input: number;
  position: number;
  record: Json;
}

/** A key whose records may have changed. */
export interface Doubtful {
  key: string;
  spooled: Spooled[];
  /** The assets that the catalog has for it. */
  known: KnownRecord[];
  /** The inputs with an unreadable record that may have had this key. */
  unreadableIn: number[];
  /** Its files that have no hash, by location. */
  files: Map<string, FileState>;
}

/**
 * Holds a feed's records on local disk, indexed by key, together with the catalog's state for each
 * key. It is the run's snapshot of the feed, and lets inputs be merged in any order without holding
 * them in memory.
 */
export class Spool {
  readonly #db: Database.Database;
  readonly #file: number;
  readonly #buffer = Buffer.allocUnsafe(BUFFER_BYTES);
  readonly #addPart: Statement;
  readonly #addKnown: Statement;
  readonly #addFile: Statement;
  readonly #setFileState: Statement;
  #buffered = 0;
  #written = 0;

  constructor(folder: string) {
    this.#file = openSync(path.join(folder, 'records'), 'w+');
    this.#db = new Database(path.join(folder, 'index.db'));
    this.#db.exec(`
      pragma journal_mode = off; pragma synchronous = off; pragma cache_size = -64000;
      create table parts (key text, input int, position int, checksum int, urls int, start int, length int);
      create table unreadable (key text, input int, primary key (key, input));
      create table dropped (key text);
      create table files (
        key text, location text, mark text, checksum int default 0, bytes int, writtenAtMs real,
        isArriving int,
        unique (key, location)
      );
      create index files_by_location on files (location);
      create table known (
        record text, key text, state text, rawRecordHash int, metadataHash int, contentRevision text, modifiedAt text
      );
      begin`);
    this.#addPart = this.#db.prepare('insert into parts values (?, ?, ?, ?, ?, ?, ?)');
    this.#addKnown = this.#db.prepare('insert into known values (?, ?, ?, ?, ?, ?, ?)');
    this.#addFile = this.#db.prepare('insert or ignore into files (key, location) values (?, ?)');
    this.#setFileState = this.#db.prepare(
      'update files set mark = ?, checksum = ?, bytes = ?, writtenAtMs = ?, isArriving = ? where location = ?',
    );
  }

  add(key: string, input: number, position: number, { checksum, urls }: Part, json: string): void {
    // UTF-8 needs at most three bytes for each UTF-16 code unit.
    if (this.#buffered + 3 * json.length > BUFFER_BYTES) this.#flush();
    const length = this.#buffer.write(json, this.#buffered);
    this.#addPart.run(
      key,
      input,
      position,
      checksum,
      urls?.length ?? 1,
      this.#written + this.#buffered,
      length,
    );
    this.#buffered += length;
  }

  /** Notes that a record of this input could not be read, and may have had this key. */
  addUnreadable(key: string, input: number): void {
    this.#db.prepare('insert or ignore into unreadable values (?, ?)').run(key, input);
  }

  /** Notes that an asset's record no longer has its URL. */
  addDropped(key: string): void {
    this.#db.prepare('insert into dropped values (?)').run(key);
  }

  /** Notes a file whose state is to count as part of its record. */
  addUnhashedFile(key: string, location: string): void {
    this.#addFile.run(key, location);
  }

  /** The locations of those files, a page at a time. */
  *unhashedFiles(): Generator<string[]> {
    const page = this.#db
      .prepare<[number], string>(`select location from files where rowid > ? limit ${PAGE}`)
      .pluck();
    for (let done = 0; ; done += PAGE) {
      const locations = page.all(done);
      if (locations.length === 0) return;
      yield locations;
    }
  }

  setFileState(location: string, { mark, bytes, writtenAtMs, isArriving = 0 }: FileState): void {
    this.#setFileState.run(
      mark,
      hashOfMark(location, mark),
      bytes,
      writtenAtMs,
      isArriving,
      location,
    );
  }

  addKnown({
    key,
    state,
    rawRecordHash,
    metadataHash,
    contentRevision,
    modifiedAt,
  }: KnownRecord): void {
    this.#addKnown.run(
      recordKeyOf(key),
      key,
      state,
      rawRecordHash,
      metadataHash,
      contentRevision,
      modifiedAt,
    );
  }

  /**
   * Sets aside the keys whose records have not changed, and returns how many assets they stand for. `seed` is
   * the hash of the feed's settings. If it has changed, or is null, no key is set aside.
   */
  setAsideUnchanged(seed: number | null): number {
    this.#flush();
    this.#db.exec(`
      create index parts_by_key on parts (key, input, checksum, urls);
      create index known_by_record on known (record, state, rawRecordHash);
      create table keys as
        select key, min(rowid) as first, sum(checksum) as checksum, max(urls) as urls,
          count(*) > count(distinct input) as repeats
        from parts group by key;
      update keys set checksum = keys.checksum + marks.checksum
        from (select key, sum(checksum) as checksum from files group by key) as marks
        where marks.key = keys.key`);
    this.#db
      .prepare(
        `create table doubtful as
          select key, urls from keys
          where repeats or (
            -- Each URL has an asset that is up to date, and the record has no other asset.
            select count(*) = urls and min(state = 'present' and (rawRecordHash = (checksum + ?) % (1 << 50)) is true)
            from known where record = keys.key and state not in ('gone', 'retired')
          ) is not true
          order by first`,
      )
      .run(seed === null ? null : BigInt(seed));
    const count = 'select (select total(urls) from keys) - (select total(urls) from doubtful)';
    return this.#db.prepare(count).pluck().get() as number;
  }

  /**
   * Yields the keys that were not set aside, in input order, each with its records and its state in
   * the catalog.
   */
  *doubtful(): Generator<Doubtful> {
    const page = this.#db.prepare(`select key from doubtful where rowid > ? limit ${PAGE}`).pluck();
    const knownOf = this.#db.prepare<[string], KnownRecord>('select * from known where record = ?');
    const unreadableIn = this.#db
      .prepare<[string], number>('select input from unreadable where key = ?')
      .pluck();
    const partsOf = this.#db.prepare<[string], Spooled & { start: number; length: number }>(
      'select input, position, start, length from parts where key = ? order by rowid',
    );
    const filesOf = this.#db.prepare<[string], FileState & { location: string }>(
      'select location, mark, bytes, writtenAtMs, isArriving from files where key = ?',
    );
    for (let done = 0; ; done += PAGE) {
      const keys = page.all(done) as string[];
      for (const key of keys) {
        const spooled = partsOf.all(key).map(({ input, position, start, length }) => {
          readSync(this.#file, this.#buffer, 0, length, start);
          return {
            input,
            position,
            record: parseExactly(this.#buffer.toString('utf8', 0, length)),
          };
        });
        const files = new Map(filesOf.all(key).map((file) => [file.location, file]));
        yield { key, spooled, known: knownOf.all(key), unreadableIn: unreadableIn.all(key), files };
      }
      if (keys.length < PAGE) return;
    }
  }

  /** A number that stands for all the records together. */
  checksum(): number {
    return this.#db.prepare('select total(checksum % (1 << 30)) from keys').pluck().get() as number;
  }

  /** The keys of assets that no input mentions, other than deleted, purged or retired ones. */
  missing(): IterableIterator<string> {
    const query = `select key from known where state not in ('gone', 'retired')
      and not exists (select 1 from parts where parts.key = known.record)
      and record not in (select key from unreadable)
      union all select key from dropped`;
    return this.#db.prepare(query).pluck().iterate() as IterableIterator<string>;
  }

  close(): void {
    this.#db.close();
    closeSync(this.#file);
  }

  #flush(): void {
    for (let done = 0; done < this.#buffered;) {
      done += writeSync(this.#file, this.#buffer, done, this.#buffered - done);
    }
    this.#written += this.#buffered;
    this.#buffered = 0;
  }
}
