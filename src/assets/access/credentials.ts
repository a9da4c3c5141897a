import { createHash, timingSafeEqual } from 'node:crypto';
import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import { Refusal } from '../../platform/errors.ts';
import { newToken } from '../../platform/secrets.ts';
import { now, type Db } from '../../storage/catalog/catalog.ts';
import type { Tables } from '../../storage/catalog/tables.ts';
import { withFolderPaths } from '../filing/folders.ts';
import { ADMIN, type Caller } from './caller.ts';

/** An API token, a browser's session, or a link that signs in once. */
type Kind = Tables['credentials']['kind'];

/** These secrets are long and random, so a plain hash is as good as a slow one. */
export function hashOf(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}

export function isSameSecret(one: string, other: string): boolean {
  return timingSafeEqual(Buffer.from(hashOf(one)), Buffer.from(hashOf(other)));
}

/** The secret is returned this once, and never stored. */
export async function issue(
  db: Db,
  kind: Kind,
  name: string,
  lastsMs?: number,
  label?: string,
): Promise<{ id: string; secret: string }> {
  const [id, secret] = [uuid(), newToken()];
  await db.deleteFrom('credentials').where('expiresAt', '<', now()).execute();
  const expiresAt = lastsMs === undefined ? null : now(lastsMs);
  await db
    .insertInto('credentials')
    .values({ id, kind, name, label, hash: hashOf(secret), createdAt: now(), expiresAt })
    .execute();
  return { id, secret };
}

const USE_NOTED_EVERY_MS = 60_000;

/** Finds the secret's owner. The role is read every time, so a role change applies immediately. */
export async function holderOf(
  db: Db,
  kind: Kind,
  secret: string,
  lapsesAfterMs?: number,
): Promise<Caller | undefined> {
  const found = await db
    .selectFrom('credentials')
    .leftJoin('users', 'users.name', 'credentials.name')
    .select([
      'credentials.name',
      'role',
      'folderIds',
      'groups',
      'signedInAt',
      'expiresAt',
      'usedAt',
    ])
    .where('hash', '=', hashOf(secret))
    .where('kind', '=', kind)
    .executeTakeFirst();
  if (!found || (found.expiresAt !== null && found.expiresAt <= now())) return undefined;
  const { name, role, folderIds, groups, signedInAt } = found;
  // A provider does not tell us when someone leaves, so their tokens depend on signing in.
  if (lapsesAfterMs && signedInAt && signedInAt < now(-lapsesAfterMs)) {
    throw new Refusal(
      'unauthenticated',
      `This token has lapsed, because ${name} has not signed in since ${signedInAt.slice(0, 10)}. It works again after they do.`,
    );
  }
  if (kind === 'token' && (found.usedAt ?? '') < now(-USE_NOTED_EVERY_MS)) {
    // On a full disk this write fails, and reading must go on.
    await db
      .updateTable('credentials')
      .set({ usedAt: now() })
      .where('hash', '=', hashOf(secret))
      .execute()
      .catch(() => {});
  }
  if (name === ADMIN.name) return ADMIN;
  return role && groups ? withFolderPaths(db, { name, role, folderIds, groups }) : undefined;
}

/** Returns whether the credential existed. Sign-in links rely on this to work only once. */
export async function revoke(db: Db, secret: string): Promise<boolean> {
  const { numDeletedRows } = await db
    .deleteFrom('credentials')
    .where('hash', '=', hashOf(secret))
    .executeTakeFirst();
  return numDeletedRows > 0;
}

const LINK_LASTS_MS = 3_600_000;

/** The secret is in the fragment, which neither a log nor a link preview ever sees. */
export async function signInLink(db: Db, baseUrl: string, name: string): Promise<string> {
  return `${baseUrl}/sign-in#token=${(await issue(db, 'link', name, LINK_LASTS_MS)).secret}`;
}

export const tokenSchema = z.object({
  id: z.string(),
  name: z.string(),
  label: z.string().nullable(),
  createdAt: z.string(),
  usedAt: z.string().nullable().describe('To the minute'),
});
export type TokenView = z.output<typeof tokenSchema>;

export function listTokens(db: Db): Promise<TokenView[]> {
  return db
    .selectFrom('credentials')
    .select(['id', 'name', 'label', 'createdAt', 'usedAt'])
    .where('kind', '=', 'token')
    .orderBy('id')
    .execute();
}

/** Revokes one token by its id, or all of a user's tokens by the user's name. */
export async function revokeTokens(db: Db, idOrName: string): Promise<void> {
  await db
    .deleteFrom('credentials')
    .where('kind', '=', 'token')
    .where((eb) => eb('id', '=', idOrName).or('name', '=', idOrName.toLowerCase()))
    .returning('id')
    .executeTakeFirstOrThrow(
      () => new Refusal('not-found', `There is no token for "${idOrName}".`),
    );
}
