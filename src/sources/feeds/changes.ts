import { gunzipSync, gzipSync } from 'node:zlib';
import type { Insertable } from 'kysely';
import { chunks } from '../../platform/chunks.ts';
import type { Catalog, Db } from '../../storage/catalog/catalog.ts';
import type { Tables } from '../../storage/catalog/tables.ts';
import type { RecordHashes } from './planning/known.ts';
import type { Merged } from './planning/merge.ts';

// A plan's changes are stored in the catalog in compressed chunks, so that any worker can resume
// from the cursor.

export interface Origin {
  key: string;
  file: string;
  /** Such as `line 12`. */
  position: string;
}

export interface Upsert
  extends Origin, Pick<Merged, 'sidecarUrl' | 'name' | 'folder' | 'metadata'> {
  kind: 'created' | 'replaced' | 'updated';
  url: string;
  hashes: RecordHashes;
}

export type Change =
  Upsert | { kind: 'retired'; key: string; modifiedAt: string | null; causeHash?: number | null };

const CHANGES_A_CHUNK = 25;
const WRITES_A_TRANSACTION = 500;

/**
 * Buffers the results of planning, and writes them in short transactions so as not to block
 * uploads.
 */
export class PlanWriter {
  changes = 0;
  readonly #catalog: Catalog;
  readonly #ids: { importId: string; planId: string };
  #changes: Change[] = [];
  #problems: Insertable<Tables['importItems']>[] = [];
  #refreshes: { feed: string; key: string; hashes: Partial<RecordHashes> }[] = [];

  constructor(catalog: Catalog, importId: string, planId: string) {
    this.#catalog = catalog;
    this.#ids = { importId, planId };
  }

  get isFull(): boolean {
    return (
      this.#changes.length + this.#problems.length + this.#refreshes.length >= WRITES_A_TRANSACTION
    );
  }

  add(change: Change): void {
    this.#changes.push(change);
  }

  reject(origin: Origin, reason: string): void {
    this.#report('rejected', origin, reason);
  }

  /** For the report of a dry run or a held import. A run that goes ahead reports what did fail. */
  expectFailure(origin: Origin, reason: string): void {
    this.#report('failed', origin, reason);
  }

  #report(outcome: 'rejected' | 'failed', { key, file, position }: Origin, reason: string): void {
    const row = { ...this.#ids, outcome, key: key.slice(0, 500), file, position, reason };
    this.#problems.push({ ...row, assetId: null, arrival: null, before: null });
  }

  /** Updates the stored hashes, so that the next run can skip this record. Users see no change. */
  refresh(feed: string, key: string, { rawRecordHash, contentRevision }: RecordHashes): void {
    this.#refreshes.push({ feed, key, hashes: { rawRecordHash, contentRevision } });
  }

  async flush(): Promise<void> {
    const packed = [...chunks(this.#changes.splice(0), CHANGES_A_CHUNK)].map((changes) => {
      const first = this.changes;
      this.changes += changes.length;
      const data = gzipSync(JSON.stringify(changes), { level: 1 }).toString('base64');
      return { ...this.#ids, first, data };
    });
    const [problems, refreshes] = [this.#problems.splice(0), this.#refreshes.splice(0)];
    if (packed.length + problems.length + refreshes.length === 0) return;
    await this.#catalog.write(async ({ db }) => {
      if (packed.length > 0) await db.insertInto('importChunks').values(packed).execute();
      for (const some of chunks(problems, WRITES_A_TRANSACTION)) {
        await db.insertInto('importItems').values(some).execute();
      }
      for (const { feed, key, hashes } of refreshes) {
        await db
          .updateTable('assets')
          .set(hashes)
          .where('space', '=', feed)
          .where('externalId', '=', key)
          .execute();
      }
    });
  }
}

/** Returns the changes from `cursor` to the end of its chunk, and deletes the earlier chunks. */
export async function changesFrom(
  db: Db,
  importId: string,
  planId: string,
  cursor: number,
): Promise<Change[]> {
  const chunk = await db
    .selectFrom('importChunks')
    .select(['first', 'data'])
    .where('importId', '=', importId)
    .where('planId', '=', planId)
    .where('first', '<=', cursor)
    .orderBy('first', 'desc')
    .limit(1)
    .executeTakeFirstOrThrow();
  await db
    .deleteFrom('importChunks')
    .where('importId', '=', importId)
    .where('planId', '=', planId)
    .where('first', '<', chunk.first)
    .execute();
  const changes = JSON.parse(gunzipSync(Buffer.from(chunk.data, 'base64')).toString()) as Change[];
  return changes.slice(cursor - chunk.first).map(upgradeChange);
}

/** A plan that was stored in format 1 has other names for a record's hashes. */
function upgradeChange(change: Change & { prints?: Record<string, unknown> }): Change {
  if (!change.prints) return change;
  const { quickPrint, metadataPrint, contentMark, modifiedAt } = change.prints;
  const hashes = {
    rawRecordHash: quickPrint,
    metadataHash: metadataPrint,
    contentRevision: contentMark,
    modifiedAt,
  };
  return { ...change, hashes } as Change;
}
