import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { PermanentError } from '../../platform/errors.ts';
import { type Settings, catalogFile, draftCatalogFile } from '../../platform/settings.ts';
import { Catalog } from './catalog.ts';
import { postgresEngine } from './postgres.ts';
import { sqliteEngine } from './sqlite.ts';

export async function openCatalog(settings: Settings): Promise<Catalog> {
  const { DATABASE_URL: url } = settings;
  if (!url) refuseUnfinishedBackup(settings);
  await mkdir(settings.MILLRACE_DATA, { recursive: true, mode: 0o700 });
  return new Catalog(url ? postgresEngine(url) : sqliteEngine(catalogFile(settings)));
}

/** Starting there would make an empty catalog, which could be taken for the backup. */
function refuseUnfinishedBackup(settings: Settings): void {
  if (existsSync(catalogFile(settings)) || !existsSync(draftCatalogFile(settings))) return;
  throw new PermanentError(
    `${settings.MILLRACE_DATA} holds a backup that did not finish. Restore another one.`,
  );
}
