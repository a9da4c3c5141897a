import { randomBytes } from 'node:crypto';
import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import { ADMIN, hasRole, type Caller } from '../../assets/access/caller.ts';
import { hashOf } from '../../assets/access/credentials.ts';
import { recordEndOfShares } from '../../assets/access/ended-shares.ts';
import { hashPassword } from '../../assets/access/passwords.ts';
import { findUser } from '../../assets/access/users.ts';
import { requireCollection, assetIdsIn } from '../../assets/collections/collections.ts';
import { folderIdsAt, withFolderPaths } from '../../assets/filing/folders.ts';
import { isInside } from '../../assets/metadata/places.ts';
import { findReleased, type Released } from '../../assets/release/released.ts';
import { readDate } from '../../platform/dates.ts';
import { Refusal } from '../../platform/errors.ts';
import { shortText } from '../../platform/validation.ts';
import { Catalog, now, type Db } from '../../storage/catalog/catalog.ts';
import { requireOpen } from '../../storage/catalog/closure.ts';
import { writeEntry } from '../../storage/catalog/journal.ts';
import type { Tables } from '../../storage/catalog/tables.ts';

const LASTS_MS = 30 * 24 * 3_600_000;

export const shareRequestSchema = z
  .strictObject({
    name: shortText(200)
      .nullish()
      .describe("The page's heading. By default, the collection's name"),
    assetIds: z.array(shortText(200)).min(1).max(1000).optional(),
    collectionId: shortText(200)
      .optional()
      .describe('Shows whatever in it is approved at the moment'),
    expiresAt: z.string().nullish().describe('30 days from now by default'),
    password: z.string().min(1).max(1000).nullish(),
  })
  .refine(
    ({ assetIds, collectionId }) => !assetIds !== !collectionId,
    'expected either assetIds or collectionId',
  );

export type Share = Omit<Tables['shares'], 'folderIds'> & Pick<Caller, 'folders'>;

/** The secret goes into the link, and is not stored. */
export async function createShare(
  catalog: Catalog,
  caller: Caller,
  request: z.output<typeof shareRequestSchema>,
  timeZone: string,
): Promise<{ id: string; secret: string }> {
  await requireOpen(catalog.db);
  const assetIds = [...new Set(request.assetIds)];
  const { collectionId = null } = request;
  const collection =
    collectionId === null ? undefined : await requireCollection(catalog.db, caller, collectionId);
  const assets = await assetsOf(catalog.db, { assetIds, collectionId, folders: caller.folders });
  const shareable = new Set(assets.map(({ assetId }) => assetId));
  const refused = assetIds.find((id) => !shareable.has(id));
  if (refused)
    throw new Refusal(
      'conflict',
      `Only approved assets can be shared, and one of these (${refused}) is not.`,
    );

  const read = request.expiresAt ? readDate(request.expiresAt, { timeZone }) : undefined;
  if (read && 'problem' in read) throw new Refusal('invalid', `expiresAt: ${read.problem}.`);
  const expiresAt = read?.date.toISOString() ?? now(LASTS_MS);
  if (expiresAt <= now()) throw new Refusal('invalid', 'expiresAt is in the past.');

  const [id, secret] = [uuid(), randomBytes(24).toString('base64url')];
  const passwordHash = request.password ? await hashPassword(request.password) : null;
  const { name: createdBy, folders } = caller;
  await catalog.as(caller).write(async (tx) => {
    await tx.db
      .insertInto('shares')
      .values({
        id,
        hash: hashOf(secret),
        name: request.name ?? collection?.name ?? null,
        assetIds,
        collectionId,
        folderIds: await folderIdsAt(tx, folders),
        passwordHash,
        createdBy,
        createdAt: now(),
        expiresAt,
      })
      .execute();
    for (const { assetId, version, path } of assets)
      await writeEntry(tx, 'shared', assetId, { version, path, share: id, expiresAt });
  });
  return { id, secret };
}

/** Finds a share, limited to what its creator may share now. */
export async function findShare(db: Db, secret: string): Promise<Share | undefined> {
  await requireOpen(db);
  const share = await db
    .selectFrom('shares')
    .selectAll()
    .where('hash', '=', hashOf(secret))
    .where('expiresAt', '>', now())
    .executeTakeFirst();
  return share && limitedToCreator(db, await withFolderPaths(db, share));
}

export async function limitedToCreator(db: Db, share: Share): Promise<Share | undefined> {
  if (share.createdBy === ADMIN.name) return share;
  const creator = await findUser(db, share.createdBy);
  if (!creator || !hasRole(creator, 'contributor')) return undefined;
  return { ...share, folders: commonFolders(share.folders, creator.folders) };
}

function commonFolders(one: string[] | null, other: string[] | null): string[] | null {
  if (!one || !other) return one ?? other;
  return [...one, ...other].filter((folder) => isInside(one, folder) && isInside(other, folder));
}

/** What the audit trail calls someone who uses a share's link. */
export function visitorOf({ id }: Share): string {
  return `visitor of share ${id}`;
}

/**
 * The assets that a share shows now: those that are still released, and still inside the folders
 * that its creator could see.
 */
export async function assetsOf(
  db: Db,
  { assetIds, collectionId, folders }: Pick<Share, 'assetIds' | 'collectionId' | 'folders'>,
  onlyId?: string,
): Promise<Released[]> {
  const ids = (collectionId ? await assetIdsIn(db, collectionId) : assetIds).filter(
    (id) => (onlyId ?? id) === id,
  );
  if (ids.length === 0) return [];
  return (await findReleased(db, ids)).filter(({ path }) => isInside(folders, path));
}

/** The caller's latest shares that have not expired. An admin gets everyone's. */
export async function listShares(db: Db, caller: Caller): Promise<Share[]> {
  const rows = await db
    .selectFrom('shares')
    .selectAll()
    .where('expiresAt', '>', now())
    .$if(caller.role !== 'admin', (query) => query.where('createdBy', '=', caller.name))
    .orderBy('id', 'desc')
    .limit(500)
    .execute();
  return sharesOf(db, rows);
}

/** The shares that have not expired, and that are limited to folders. */
export async function limitedShares(db: Db): Promise<Share[]> {
  const rows = await db
    .selectFrom('shares')
    .selectAll()
    .where('expiresAt', '>', now())
    .where('folderIds', 'is not', null)
    .execute();
  return sharesOf(db, rows);
}

async function sharesOf(db: Db, rows: Tables['shares'][]): Promise<Share[]> {
  const shares = [];
  for (const row of rows) shares.push(await withFolderPaths(db, row));
  return shares;
}

export function revokeShare(catalog: Catalog, caller: Caller, id: string): Promise<void> {
  return catalog.as(caller).write(async (tx) => {
    const share = tx.db.deleteFrom('shares').where('id', '=', id);
    const revoked = await (
      caller.role === 'admin' ? share : share.where('createdBy', '=', caller.name)
    )
      .returningAll()
      .executeTakeFirstOrThrow(() => new Refusal('not-found', `There is no share ${id}.`));
    await recordEndOfShares(tx, [revoked]);
  });
}
