import type { Logger } from '../platform/log.ts';
import type { Settings } from '../platform/settings.ts';
import { Taxonomy } from '../processing/taxonomy/taxonomy.ts';
import type { BlobStore } from './blobs/blob-store.ts';
import type { Blobs } from './blobs/blobs.ts';
import type { Catalog } from './catalog/catalog.ts';

/** What every role needs. It is built once at start-up, and passed in. */
export interface ServicesWith<Config> {
  settings: Settings;
  config: Config;
  taxonomy: Taxonomy;
  log: Logger;
  catalog: Catalog;
  store: BlobStore;
  blobs: Blobs;
  close(): Promise<void>;
}
