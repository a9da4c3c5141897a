import type { Metadata } from '../../platform/metadata.ts';
import type { Db, Tx } from '../../storage/catalog/catalog.ts';
import { recipeOf, type ResultKey } from '../../storage/catalog/results.ts';

/**
 * The copy of a file that leaves in its place, or none if the file can leave as it is. It is
 * stored in the form of a description, so that a purge finds the copy as it finds renditions.
 */
export interface PublicCopy {
  renditions: { sha256: string; bytes: number }[];
}

export function publicCopyKey(sha256: string): ResultKey {
  return { sha256, recipe: recipeOf('without position', 2) };
}

/** Remembers a copy, so that a takedown of either file also finds the other. */
export async function notePublicCopy({ db }: Tx, original: string, sha256: string): Promise<void> {
  await db
    .insertInto('publicCopies')
    .values({ sha256, original })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** These files with those that count as the same: their originals, and the public copies of those. */
export async function sameFilesAs(db: Db, files: string[]): Promise<string[]> {
  if (files.length === 0) return [];
  const originals = db.selectFrom('publicCopies').select('original').where('sha256', 'in', files);
  const pairs = await db
    .selectFrom('publicCopies')
    .selectAll()
    .where('original', 'in', files)
    .union(db.selectFrom('publicCopies').selectAll().where('original', 'in', originals))
    .execute();
  return [...new Set([...files, ...pairs.flatMap(({ sha256, original }) => [sha256, original])])];
}

const WITH_RIGHTS = 'with rights';

export function copyWithRightsKey(sha256: string, rights: Metadata): ResultKey {
  return { sha256, recipe: recipeOf(WITH_RIGHTS, rights) };
}

/** Forgets a rendition's copies, and returns their hashes. */
export async function forgetCopiesWithRights({ db }: Tx, sha256: string): Promise<string[]> {
  const forgotten = await db
    .deleteFrom('results')
    .where('sha256', '=', sha256)
    .where('recipe', 'like', `${WITH_RIGHTS}:%`)
    .returning('result')
    .execute();
  return forgotten.flatMap(({ result }) =>
    (result as PublicCopy).renditions.map((copy) => copy.sha256),
  );
}
