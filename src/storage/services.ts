import type { Logger } from '../platform/log.ts';
import type { Settings } from '../platform/settings.ts';
import type { BlobStore } from './blobs/blob-store.ts';
import type { Blobs } from './blobs/blobs.ts';
import type { Catalog } from './catalog/catalog.ts';

/** What every role needs. It is built once at start-up, and passed in. */
export interface ServicesWith<Config> {
  settings: Settings;
  /** The rules in it are replaced when new ones are applied, so read them when they are needed. */
  config: Config;
  log: Logger;
  catalog: Catalog;
  store: BlobStore;
  blobs: Blobs;
  close(): Promise<void>;
}
