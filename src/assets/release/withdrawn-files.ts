import type { Tx } from '../../storage/catalog/catalog.ts';
import type { Withdrawal } from '../../storage/catalog/tables.ts';
import { sameFilesAs } from './public-copy.ts';

/** Marks a file and those that count as the same, so that they are recognised if they arrive again. */
export async function markWithdrawn(
  { db }: Tx,
  assetId: string,
  file: string,
  { by, comment, at }: Withdrawal,
): Promise<void> {
  const mark = { withdrawnBy: by, comment, withdrawnAt: at };
  await db
    .insertInto('withdrawnFiles')
    .values((await sameFilesAs(db, [file])).map((sha256) => ({ sha256, assetId, ...mark })))
    .onConflict((conflict) => conflict.columns(['sha256', 'assetId']).doUpdateSet(mark))
    .execute();
}

/** Approving a file on the asset that it was withdrawn from takes the withdrawal back. */
export async function unmarkWithdrawn({ db }: Tx, assetId: string, file: string): Promise<void> {
  await db
    .deleteFrom('withdrawnFiles')
    .where('sha256', 'in', await sameFilesAs(db, [file]))
    .where('assetId', '=', assetId)
    .execute();
}
