import type { Db } from '../../../storage/catalog/catalog.ts';
import type { Tables } from '../../../storage/catalog/tables.ts';
import type { RecordHashes } from './known.ts';
import { recordKeyOf } from './several-urls.ts';

type Undone = Tables['undoneRecords'];

/** Recognises the changes of imports that were undone, so that a feed that still has them does not make them again. */
export class UndoneChanges {
  readonly #db: Db;
  readonly #feed: string;

  /** Most feeds have none, and then there is nothing to look up. */
  static async of(db: Db, feed: string): Promise<UndoneChanges | undefined> {
    const some = db.selectFrom('undoneRecords').select('space').where('space', '=', feed).limit(1);
    return (await some.executeTakeFirst()) && new UndoneChanges(db, feed);
  }

  private constructor(db: Db, feed: string) {
    this.#db = db;
    this.#feed = feed;
  }

  /**
   * Bad metadata is known whatever file comes with it. A bad file is known with the metadata that it came with, and by
   * its bytes if it has a new URL or date.
   */
  async changeIn(
    key: string,
    { metadataHash, contentRevision }: RecordHashes,
    download?: () => Promise<string>,
  ): Promise<'metadata' | 'file' | undefined> {
    if ((await this.#find('metadata', key, metadataHash)).length > 0) return 'metadata';
    const files = await this.#find('file', recordKeyOf(key), metadataHash);
    if (files.some((file) => file.contentRevision === contentRevision)) return 'file';
    const digests = files.flatMap(({ sha256 }) => sha256 ?? []);
    return download && digests.length > 0 && digests.includes(await download())
      ? 'file'
      : undefined;
  }

  async hasRetirement(key: string, causeHash: number | null): Promise<boolean> {
    return (await this.#find('retirement', key, causeHash)).length > 0;
  }

  #find(change: Undone['change'], key: string, hash: number | null): Promise<Undone[]> {
    return this.#db
      .selectFrom('undoneRecords')
      .selectAll()
      .where('space', '=', this.#feed)
      .where('externalId', '=', key)
      .where('change', '=', change)
      .where('hash', '=', hash)
      .execute();
  }
}
