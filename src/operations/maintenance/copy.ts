import { PermanentError } from '../../platform/errors.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import type { Services } from '../services.ts';
import { copyBlobs } from './copy-blobs.ts';
import { copyTables, rebuildSearch } from './copy-tables.ts';

export interface Copied {
  assets: number;
  blobs: number;
  /** The keys that were missing or damaged in the source, and so are not in the copy. */
  lost: string[];
}

export async function bytesToCopy({ catalog }: Services): Promise<number> {
  const sum = catalog.db
    .selectFrom('blobs')
    .select((eb) => eb.fn.sum<number | null>('bytes').as('total'));
  return (await sum.executeTakeFirstOrThrow()).total ?? 0;
}

/**
 * Copies an embedded installation into an empty one on Postgres, and leaves the source unchanged.
 * The catalog is copied atomically, and a second try skips the blobs that are already there.
 */
export function copyInstallation(
  source: Services,
  target: Services,
  { allowLost, onBytes }: { allowLost?: boolean; onBytes: (bytes: number) => void },
): Promise<Copied> {
  // Hold the source's write lock throughout, so that it accepts nothing that the copy would miss.
  return source.catalog.write(async (from) => {
    await requireEmpty(target.catalog.db);
    const { count, unusable } = await copyBlobs(from.db, source.store, target.store, onBytes);
    if (unusable.length > 0 && !allowLost) {
      throw new PermanentError(
        `Blobs are missing or damaged, such as ${unusable[0]}. Restore them and copy again, or add --allow-lost.`,
      );
    }
    const assets = await target.catalog.write(async (tx) => {
      await tx.engine.lock(tx.db, 'copy');
      await requireEmpty(tx.db);
      await copyTables(from, tx);
      return rebuildSearch(tx);
    });
    return { assets, blobs: count - unusable.length, lost: unusable };
  });
}

async function requireEmpty(db: Db): Promise<void> {
  if (!(await db.selectFrom('assets').select('id').limit(1).executeTakeFirst())) return;
  throw new PermanentError(
    'The catalog at DATABASE_URL has assets already. Use an empty database.',
  );
}
