import { rm } from 'node:fs/promises';
import path from 'node:path';
import { addSortNumbers, reindexRange } from '../assets/indexing/reindex-range.ts';
import { lockRules } from '../operations/rules/rule-sets.ts';
import { createLogger } from '../platform/log.ts';
import type { Settings } from '../platform/settings.ts';
import { Blobs } from '../storage/blobs/blobs.ts';
import { openStore } from '../storage/blobs/open-store.ts';
import { bindStore, checkStore } from '../storage/blobs/store-identity.ts';
import { isClosed } from '../storage/catalog/closure.ts';
import { inBatches, migrate, requireCurrentFormat } from '../storage/catalog/migrate.ts';
import { openCatalog } from '../storage/catalog/open-catalog.ts';
import type { ServicesWith } from '../storage/services.ts';
import { readOwnFile } from './config/own-file.ts';
import { RulesInForce } from './config/rules-in-force.ts';
import type { Config } from './config/schema.ts';
import { startWithFile } from './config/start-with-file.ts';

export type Services = ServicesWith<Config> & { rules: RulesInForce };

/**
 * With `asItIs`, nothing is set up or upgraded. Read-only commands use that. No command puts its file's rules in
 * force by opening the catalog, as a server or a worker does.
 */
export async function openServices(
  role: string,
  settings: Settings,
  { asItIs = false, isCommand = asItIs }: { asItIs?: boolean; isCommand?: boolean } = {},
): Promise<Services> {
  const log = createLogger(role, settings.MILLRACE_LOG_LEVEL);
  const own = await readOwnFile(settings.MILLRACE_CONFIG, (note) => log.warn(note));
  const rules = new RulesInForce(own);
  const catalog = await openCatalog(settings);
  const store = await openStore(settings, own.config.limits);
  const close = async (): Promise<void> =>
    void (await Promise.all([catalog.close(), store.close()]));
  try {
    if (asItIs) await requireCurrentFormat(catalog);
    else {
      await migrate(catalog, log);
      await inBatches(catalog, 'reindexed up to', log, reindexRange);
      await inBatches(catalog, 'sorted up to', log, addSortNumbers);
      // Earlier releases cached embeddings here, those of purged assets included.
      const oldIndex = path.join(settings.MILLRACE_DATA, 'picture-index');
      await rm(oldIndex, { recursive: true, force: true });
    }
    // Check that the catalog and the blob store belong together. Only the embedded set-up, which
    // keeps them in one folder, can skip this.
    if (settings.DATABASE_URL ?? settings.MILLRACE_STORAGE) {
      await (asItIs ? checkStore(catalog.db, store) : bindStore(catalog, store));
    }
    if (!isCommand) rules.hasOlderFile = !(await startWithFile(catalog, own, log));
    // Until a process has started on it, a restored catalog has the rules of its backup.
    if (!isCommand || !(await isClosed(catalog.db))) {
      await rules.refresh(catalog.db);
      // With this, nothing is judged by the old rules once an apply has committed.
      catalog.beforeWrite = async (tx): Promise<void> => {
        await lockRules(tx, 'shared');
        await rules.refresh(tx.db);
      };
    }
  } catch (error) {
    await close();
    throw error;
  }
  const blobs = new Blobs(catalog, store, log);
  return { settings, config: rules.config, rules, log, catalog, store, blobs, close };
}
