import type { Db } from '../../../storage/catalog/catalog.ts';
import type { Tables } from '../../../storage/catalog/tables.ts';
import type { RecordHashes } from './known.ts';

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

  /** Bad metadata is known whatever file comes with it. A bad file is known with the metadata that it came with. */
  async changeIn(
    key: string,
    { metadataHash, contentRevision }: RecordHashes,
  ): Promise<Tables['undoneRecords']['change'] | undefined> {
    return (await this.#withHash(key, metadataHash)).find(
      (undone) =>
        undone.change === 'metadata' ||
        (undone.change === 'file' && undone.contentRevision === contentRevision),
    )?.change;
  }

  async hasRetirement(key: string, causeHash: number | null): Promise<boolean> {
    return (await this.#withHash(key, causeHash)).some(({ change }) => change === 'retirement');
  }

  #withHash(key: string, hash: number | null): Promise<Tables['undoneRecords'][]> {
    return this.#db
      .selectFrom('undoneRecords')
      .selectAll()
      .where('space', '=', this.#feed)
      .where('externalId', '=', key)
      .where('hash', '=', hash)
      .execute();
  }
}
