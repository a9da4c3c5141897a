import { UnreachableError } from '../../platform/errors.ts';
import { now, type Db, type Tx } from './catalog.ts';
import { THE_CATALOG, writeEntry } from './journal.ts';
import { readMarker, writeMarker } from './markers.ts';

// A restored catalog does not know what was taken down after its backup. It is closed until an
// admin has reconciled it: nothing leaves, while intake, review and takedowns go on.

export class ClosedError extends UnreachableError {
  override name = 'ClosedError';

  constructor() {
    const message =
      'This library was restored from a backup, and is closed until an administrator has checked it.';
    super(message, { retryAfterMs: 300_000 });
  }
}

export async function closeCatalog(tx: Tx): Promise<void> {
  if (await isClosed(tx.db)) return;
  await writeMarker(tx.db, 'closed', now());
  await writeEntry(tx, 'closed', THE_CATALOG, {});
}

export async function isClosed(db: Db): Promise<boolean> {
  return (await readMarker(db, 'closed')) !== undefined;
}

export async function requireOpen(db: Db): Promise<void> {
  if (await isClosed(db)) throw new ClosedError();
}

/** Tells operators and users why the catalog is closed. Returns undefined if it is open. */
export async function whyClosed(db: Db): Promise<string | undefined> {
  const since = await readMarker(db, 'closed');
  return (
    since &&
    `This catalog is a restored copy, closed since ${since}, and may lack later takedowns. ` +
      'Shares, delivery and publishing stay closed until an admin has run `millrace reconcile`.'
  );
}
