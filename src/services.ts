import { mkdir } from 'node:fs/promises';
import { Catalog } from './catalog/catalog.ts';
import { migrate } from './catalog/migrate.ts';
import { postgresEngine } from './catalog/postgres.ts';
import { sqliteEngine } from './catalog/sqlite.ts';
import { loadConfig } from './config/load-config.ts';
import type { Config } from './config/schema.ts';
import { catalogFile, type Settings } from './config/settings.ts';
import { createLogger, type Logger } from './log.ts';
import type { BlobStore } from './storage/blob-store.ts';
import { Blobs } from './storage/blobs.ts';
import { openStore, requireSharedStore } from './storage/open-store.ts';

/** What every role needs. Built once at start-up, and passed in. */
export interface Services {
  settings: Settings;
  config: Config;
  log: Logger;
  catalog: Catalog;
  store: BlobStore;
  blobs: Blobs;
  close(): Promise<void>;
}

export async function openServices(role: string, settings: Settings): Promise<Services> {
  const log = createLogger(role, settings.MILLRACE_LOG_LEVEL);
  const config = await loadConfig(settings.MILLRACE_CONFIG);
  const catalog = await openCatalog(settings);
  const store = await openStore(settings, config);
  return {
    settings,
    config,
    log,
    catalog,
    store,
    blobs: new Blobs(catalog, store, log),
    close: async () => void (await Promise.all([catalog.close(), store.close()])),
  };
}

export async function openCatalog(settings: Settings): Promise<Catalog> {
  const { DATABASE_URL: url } = settings;
  await mkdir(settings.MILLRACE_DATA, { recursive: true, mode: 0o700 });
  const catalog = new Catalog(url ? postgresEngine(url) : sqliteEngine(catalogFile(settings)));
  try {
    await migrate(catalog);
    if (url) await requireSharedStore(catalog, settings);
    return catalog;
  } catch (error) {
    await catalog.close();
    throw error;
  }
}
