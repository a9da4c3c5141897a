import type { Tx } from '../../storage/catalog/catalog.ts';
import { folderIdAt, lockFolders } from '../filing/folders.ts';
import type { OidcConfig } from './config.ts';

export const GRANT_KINDS = ['groups', 'domains', 'addresses'] as const;

/** A grant's place in the configuration, such as `groups.agency`. */
export function granteeOf(kind: (typeof GRANT_KINDS)[number], name: string): string {
  return `${kind}.${name}`;
}

/**
 * The ids of the folders of each single sign-on grant that is limited, by grantee. The configuration
 * has only paths, and a rename cannot edit it. So a path goes on meaning the folder that had it when
 * the grant was first read, for as long as the grant names it.
 */
export async function grantedFolders(tx: Tx, config: OidcConfig): Promise<Map<string, string[]>> {
  const { db } = tx;
  await lockFolders(tx);
  const known = await db.selectFrom('grantedFolders').selectAll().execute();
  const unused = new Set(known);

  async function idOf(grantee: string, written: string): Promise<string> {
    const row = known.find((each) => each.grantee === grantee && each.written === written);
    if (row) {
      unused.delete(row);
      return row.folderId;
    }
    const folderId = await folderIdAt(tx, written);
    await db.insertInto('grantedFolders').values({ grantee, written, folderId }).execute();
    return folderId;
  }

  const granted = new Map<string, string[]>();
  for (const kind of GRANT_KINDS) {
    for (const [name, { folders }] of Object.entries(config[kind])) {
      const [grantee, ids] = [granteeOf(kind, name), [] as string[]];
      for (const written of new Set(folders)) ids.push(await idOf(grantee, written));
      if (folders) granted.set(grantee, ids);
    }
  }
  for (const { grantee, written } of unused) {
    await db
      .deleteFrom('grantedFolders')
      .where('grantee', '=', grantee)
      .where('written', '=', written)
      .execute();
  }
  return granted;
}
