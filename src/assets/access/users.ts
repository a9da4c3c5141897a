import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { Refusal } from '../../platform/errors.ts';
import { now, type Catalog, type Db } from '../../storage/catalog/catalog.ts';
import type { Tables } from '../../storage/catalog/tables.ts';
import { folderIdsAt, lockFolders, withFolderPaths } from '../filing/folders.ts';
import { ROLES, type Caller } from './caller.ts';
import { foldersSchema, groupsSchema } from './config.ts';
import { recordEndOfShares } from './ended-shares.ts';
import { hashPassword, passwordSchema } from './passwords.ts';
import { forgetGuesses } from './throttle.ts';

/** The audit trail uses these names for actors that are not user accounts. */
const RESERVED = ['admin', 'millrace', 'webhook', 'schedule', 'watcher', 'aem', 'bucket'];

export const userNameSchema = z
  .string()
  .max(200)
  .transform((name) => name.trim().normalize('NFKC').toLowerCase())
  .pipe(
    z
      .string()
      .regex(
        /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._@+'’-]*$/u,
        'expected a name or an email address, with no spaces',
      ),
  );

export const userChangesSchema = z
  .strictObject({
    role: z.enum(ROLES),
    folders: foldersSchema.nullable(),
    groups: groupsSchema,
    password: passwordSchema,
    followsProvider: z.literal(true).describe("Has single sign-on set the user's rights again"),
    was: z
      .object({
        role: z.enum(ROLES),
        folders: z.array(z.string()).nullable(),
        groups: z.array(z.string()),
      })
      .partial()
      .describe('What you saw. Refused if it has changed since'),
  })
  .partial();
type Changes = z.output<typeof userChangesSchema>;

export const userSchema = z.object({
  name: z.string(),
  role: z.enum(ROLES),
  folders: z.array(z.string()).nullable(),
  groups: z.array(z.string()),
  signsInWith: z.enum(['password', 'oidc']).nullable(),
  isSetByHand: z.boolean().describe('Single sign-on does not change their rights'),
  createdAt: z.string(),
});
export type UserView = z.output<typeof userSchema>;

type User = Omit<Tables['users'], 'folderIds'> & Caller;

export function isReserved(name: string): boolean {
  return RESERVED.includes(name);
}

function viewOf({ passwordHash, oidcSubject, isSetByHand, ...user }: User): UserView {
  return {
    ...user,
    isSetByHand: isSetByHand === 1,
    signsInWith: oidcSubject ? 'oidc' : passwordHash ? 'password' : null,
  };
}

function requireValidFolders({ role, folders }: Pick<User, 'role' | 'folders'>): void {
  if (role === 'admin' && folders)
    throw new Refusal('invalid', 'An admin cannot be limited to folders.');
}

export async function findUser(db: Db, name: string): Promise<User | undefined> {
  const row = await db.selectFrom('users').selectAll().where('name', '=', name).executeTakeFirst();
  return row && withFolderPaths(db, row);
}

export async function requireUser(db: Db, name: string): Promise<User> {
  const user = await findUser(db, name);
  if (!user)
    throw new Refusal(
      'not-found',
      `There is no user "${name}". Add one with \`millrace user add\`.`,
    );
  return user;
}

export async function listUsers(db: Db): Promise<UserView[]> {
  const users = [];
  for (const row of await db.selectFrom('users').selectAll().orderBy('name').execute())
    users.push(viewOf(await withFolderPaths(db, row)));
  return users;
}

/** With `readmit`, this is the removed single sign-on user of that name, and not a new person. */
export async function addUser(
  catalog: Catalog,
  name: string,
  {
    role = 'viewer',
    folders = null,
    groups = [],
    password,
    readmit,
  }: Changes & { readmit?: boolean },
): Promise<UserView> {
  const taken = new Refusal('conflict', `The name "${name}" is taken. Choose another.`);
  if (isReserved(name)) throw taken;
  requireValidFolders({ role, folders });
  const passwordHash = password === undefined ? null : await hashPassword(password);
  return catalog.write(async (tx) => {
    const { db } = tx;
    const returning = !readmit
      ? undefined
      : await db
          .selectFrom('removedUsers')
          .select('oidcSubject')
          .where('name', '=', name)
          .executeTakeFirst();
    if (readmit && !returning)
      throw new Refusal('not-found', `No single sign-on user called "${name}" has been removed.`);
    const user = await db
      .insertInto('users')
      .values({
        name,
        role,
        folderIds: await folderIdsAt(tx, folders),
        groups,
        passwordHash,
        ...returning,
        isSetByHand: returning ? 1 : 0,
        createdAt: now(),
      })
      .onConflict((conflict) => conflict.doNothing())
      .returningAll()
      .executeTakeFirstOrThrow(() => taken);
    if (returning)
      await db
        .deleteFrom('removedUsers')
        .where('oidcSubject', '=', returning.oidcSubject)
        .execute();
    else await separateFromEarlierAccount(db, name);
    return viewOf(await withFolderPaths(db, user));
  });
}

/** A new person must not get what a removed one of the same name uploaded or gathered. */
export async function separateFromEarlierAccount(db: Db, name: string): Promise<void> {
  const earlier = `${name} (earlier account)`;
  await db
    .updateTable('assets')
    .set({ uploadedBy: earlier })
    .where('uploadedBy', '=', name)
    .execute();
  await db
    .updateTable('versions')
    .set({ receivedBy: earlier })
    .where('receivedBy', '=', name)
    .execute();
  await db
    .updateTable('assets')
    .set({ proposedBy: earlier })
    .where('proposedBy', '=', name)
    .execute();
  await db
    .updateTable('revisions')
    .set({ receivedBy: earlier })
    .where('receivedBy', '=', name)
    .execute();
  await db
    .updateTable('collections')
    .set({ createdBy: earlier })
    .where('createdBy', '=', name)
    .execute();
  await db.updateTable('holds').set({ placedBy: earlier }).where('placedBy', '=', name).execute();
  // A running job with such a name would pass for Millrace's own, and have every right.
  await db
    .updateTable('jobs')
    .set({ requestedBy: earlier })
    .where('requestedBy', '=', name)
    .where('finishedAt', 'is not', null)
    .execute();
}

/**
 * A new password ends the user's sessions, in case it was changed because the old one got out. It also
 * ends a lock-out.
 */
export async function changeUser(
  catalog: Catalog,
  name: string,
  { password, was = {}, followsProvider, ...changes }: Changes,
): Promise<UserView> {
  const hashed = password === undefined ? {} : { passwordHash: await hashPassword(password) };
  return catalog.write(async (tx) => {
    const { db, engine } = tx;
    await lockFolders(tx);
    await engine.lock(db, `user ${name}`);
    const before = await requireUser(db, name);
    if (!isDeepStrictEqual({ ...before, ...was }, { ...before }))
      throw new Refusal(
        'conflict',
        `Someone has changed ${name} since you looked. Your change was not saved.`,
      );
    const user = { ...before, ...changes, ...hashed };
    if (user.oidcSubject && Object.keys(changes).length > 0) user.isSetByHand = 1;
    if (followsProvider) user.isSetByHand = 0;
    requireValidFolders(user);
    const { folders, ...columns } = user;
    const limit = changes.folders !== undefined && { folderIds: await folderIdsAt(tx, folders) };
    await db
      .updateTable('users')
      .set({ ...columns, ...limit })
      .where('name', '=', name)
      .execute();
    if (password !== undefined) {
      await db
        .deleteFrom('credentials')
        .where('name', '=', name)
        .where('kind', '!=', 'token')
        .execute();
      await forgetGuesses(db, name);
    }
    return viewOf(await requireUser(db, name));
  });
}

export function removeUser(catalog: Catalog, name: string): Promise<void> {
  return catalog.write(async (tx) => {
    const { db } = tx;
    const { oidcSubject } = await requireUser(db, name);
    if (oidcSubject) await db.insertInto('removedUsers').values({ oidcSubject, name }).execute();
    await db.deleteFrom('credentials').where('name', '=', name).execute();
    const shares = db.deleteFrom('shares').where('createdBy', '=', name).returningAll();
    await recordEndOfShares(tx, await shares.execute());
    await db.deleteFrom('users').where('name', '=', name).execute();
  });
}
