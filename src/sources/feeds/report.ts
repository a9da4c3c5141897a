import { addressPolicy } from '../../processing/fetching/address-policy.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import type { ImportRow } from '../../storage/catalog/tables.ts';

export const PROBLEM_COLUMNS = ['outcome', 'key', 'file', 'position', 'reason', 'asset'];

const PAGE_SIZE = 1000;

/**
 * Records that were rejected, that failed, that an undo has left, or whose file now stands rejected by a check, a step
 * or a person. The rows may be sent to the vendor, so they name no reviewer and no internal address.
 */
export async function* problemsOf(db: Db, row: ImportRow): AsyncGenerator<string[]> {
  const query = db
    .selectFrom('importItems')
    .select(['seq', 'outcome', 'key', 'file', 'position', 'reason', 'assetId', 'undoState'])
    .select((eb) =>
      eb
        .selectFrom('versions')
        .whereRef('versions.assetId', '=', 'importItems.assetId')
        // A delivery whose bytes were not new has no version. Its metadata went to the one before.
        .whereRef('versions.arrival', '<=', 'importItems.arrival')
        .orderBy('versions.arrival', 'desc')
        .limit(1)
        .select((version) =>
          version
            .selectFrom('decisions')
            .whereRef('decisions.assetId', '=', 'versions.assetId')
            .whereRef('decisions.arrival', '=', 'versions.arrival')
            .where('versions.status', '=', 'rejected')
            .where('decision', '=', 'reject')
            .orderBy('decisions.seq', 'desc')
            .limit(1)
            .select((it) =>
              it.fn.coalesce('comment', it.val('It was rejected in review.')).as('said'),
            )
            .as('said'),
        )
        .as('rejection'),
    )
    .where('importId', '=', row.id)
    .where('planId', '=', row.plan?.id ?? '')
    .orderBy('seq')
    .limit(PAGE_SIZE);

  for (let after: number | undefined = 0; after !== undefined;) {
    const items: Awaited<ReturnType<typeof query.execute>> = await query
      .where('seq', '>', after)
      .execute();
    for (const { outcome, key, file, position, reason, assetId, undoState, rejection } of items) {
      const line = (what: string, why: string): string[] => [
        what,
        key,
        withoutFolders(file),
        position,
        why,
        assetId ?? '',
      ];
      if (undoState === 'left') yield line('not undone', withoutFolders(reason ?? ''));
      else if (outcome === 'rejected' || outcome === 'failed')
        yield line(outcome, withoutFolders(reason ?? ''));
      else if (rejection !== null && outcome !== 'retired' && undoState === 'stands')
        yield line('not approved', withoutAddresses(rejection));
    }
    after = items.at(-1)?.seq;
  }
}

const BEFORE_NAME_IN_URL = /\b[a-z][a-z\d+]*:\/\/[^\s/]*(?:\S*\/)?/gi;
/** A folder's name may hold spaces. A space after an extension ends the path. */
const BEFORE_NAME_IN_PATH = /(?<=^|[\s"'(])(?:[A-Z]:\\|\/)(?:(?:(?!\.\w+[ ,])[^/\\\n:"'])+[/\\])+/g;
const IP_ADDRESS = /\b(\d{1,3}(?:\.\d{1,3}){3})(?::\d+)?\b/g;
const isPublic = addressPolicy([]);

/** For an error, which may name a path on the server. A slash in what a person or a check says is left alone. */
function withoutFolders(text: string): string {
  return withoutAddresses(text).replace(BEFORE_NAME_IN_PATH, '');
}

/** Cuts each URL down to its file's name, and leaves out private IPv4 addresses. */
function withoutAddresses(text: string): string {
  return text
    .replace(BEFORE_NAME_IN_URL, '')
    .replace(IP_ADDRESS, (whole, address: string) =>
      isPublic(address, address) ? whole : 'a private address',
    );
}
