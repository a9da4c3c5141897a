import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { Catalog } from './catalog/catalog.ts';
import { migrate } from './catalog/migrate.ts';
import { sqliteEngine } from './catalog/sqlite.ts';
import { loadConfig } from './config/load-config.ts';
import type { Config } from './config/schema.ts';
import type { Settings } from './config/settings.ts';
import { createLogger, type Logger } from './log.ts';
import { Blobs } from './storage/blobs.ts';
import { DiskStore } from './storage/disk-store.ts';

/** What every role needs. Built once at start-up, and passed in. */
export interface Services {
  settings: Settings;
  config: Config;
  log: Logger;
  catalog: Catalog;
  blobs: Blobs;
  close(): Promise<void>;
}

export async function openServices(role: string, settings: Settings): Promise<Services> {
  const log = createLogger(role, settings.MILLRACE_LOG_LEVEL);
  const config = await loadConfig(settings.MILLRACE_CONFIG);
  const folder = settings.MILLRACE_DATA;
  await mkdir(folder, { recursive: true, mode: 0o700 });

  const catalog = new Catalog(sqliteEngine(path.join(folder, 'catalog.db')));
  await migrate(catalog);
  const blobs = new Blobs(catalog, new DiskStore(path.join(folder, 'blobs')), log);
  return { settings, config, log, catalog, blobs, close: () => catalog.close() };
}
