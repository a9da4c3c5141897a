import { requireKnownTerms } from '../assets/approval/rules.ts';
import { reindexRange } from '../assets/indexing/reindex-range.ts';
import { createLogger } from '../platform/log.ts';
import type { Settings } from '../platform/settings.ts';
import { loadTaxonomy } from '../processing/taxonomy/load-taxonomy.ts';
import { Blobs } from '../storage/blobs/blobs.ts';
import { openStore } from '../storage/blobs/open-store.ts';
import { bindStore, checkStore } from '../storage/blobs/store-identity.ts';
import { inBatches, migrate, requireCurrentFormat } from '../storage/catalog/migrate.ts';
import { openCatalog } from '../storage/catalog/open-catalog.ts';
import type { ServicesWith } from '../storage/services.ts';
import { loadConfig } from './config/load-config.ts';
import type { Config } from './config/schema.ts';

export type Services = ServicesWith<Config>;

/** With `asItIs`, nothing is set up or upgraded. Read-only commands use that. */
export async function openServices(
  role: string,
  settings: Settings,
  { asItIs = false } = {},
): Promise<Services> {
  const log = createLogger(role, settings.MILLRACE_LOG_LEVEL);
  const config = await loadConfig(settings.MILLRACE_CONFIG);
  const taxonomy = await loadTaxonomy(config.taxonomy, {
    language: config.taxonomyLanguage,
    onNote: (note) => log.warn(note),
  });
  if (!asItIs) requireKnownTerms(config.approval, taxonomy);
  const catalog = await openCatalog(settings);
  const store = await openStore(settings, config.limits);
  const close = async (): Promise<void> =>
    void (await Promise.all([catalog.close(), store.close()]));
  try {
    if (asItIs) await requireCurrentFormat(catalog);
    else {
      await migrate(catalog, log);
      await inBatches(catalog, 'reindexed up to', log, reindexRange);
    }
    // Check that the catalog and the blob store belong together. Only the embedded set-up, which
    // keeps them in one folder, can skip this.
    if (settings.DATABASE_URL ?? settings.MILLRACE_STORAGE) {
      await (asItIs ? checkStore(catalog.db, store) : bindStore(catalog, store));
    }
  } catch (error) {
    await close();
    throw error;
  }
  return {
    settings,
    config,
    taxonomy,
    log,
    catalog,
    store,
    blobs: new Blobs(catalog, store, log),
    close,
  };
}
