import { createHash, timingSafeEqual } from 'node:crypto';
import { now, type Db } from '../catalog/catalog.ts';
import { newToken } from '../config/secrets.ts';
import { Refusal } from '../errors.ts';

/** Who is calling. An approver reads and decides; the admin does everything. */
export interface Caller {
  name: string;
  role: 'admin' | 'approver';
}

const ADMIN: Caller = { name: 'admin', role: 'admin' };

/** Tokens are long and random, so a plain hash is as good as a slow one. */
function hashOf(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}

export function isSameSecret(one: string, other: string): boolean {
  return timingSafeEqual(Buffer.from(hashOf(one)), Buffer.from(hashOf(other)));
}

export async function identify(
  db: Db,
  adminToken: string,
  token: string,
): Promise<Caller | undefined> {
  const hash = hashOf(token);
  if (isSameSecret(token, adminToken)) return ADMIN;
  const row = await db
    .selectFrom('tokens')
    .select('name')
    .where('hash', '=', hash)
    .executeTakeFirst();
  return row && { name: row.name, role: 'approver' };
}

/** The token itself is returned this once, and never stored. */
export async function createToken(db: Db, name: string): Promise<string> {
  const token = newToken();
  const taken = new Refusal('conflict', `The name "${name}" is taken. Choose another.`);
  if (name.toLowerCase() === ADMIN.name) throw taken;
  await db
    .insertInto('tokens')
    .values({ name, hash: hashOf(token), createdAt: now() })
    .onConflict((conflict) => conflict.doNothing())
    .returning('name')
    .executeTakeFirstOrThrow(() => taken);
  return token;
}

export function listTokens(db: Db): Promise<{ name: string; createdAt: string }[]> {
  return db.selectFrom('tokens').select(['name', 'createdAt']).orderBy('name').execute();
}

export async function revokeToken(db: Db, name: string): Promise<void> {
  await db
    .deleteFrom('tokens')
    .where('name', '=', name)
    .returning('name')
    .executeTakeFirstOrThrow(() => new Refusal('not-found', `There is no token named "${name}".`));
}
