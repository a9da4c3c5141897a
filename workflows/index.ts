export { ingestAsset } from './ingest-asset.ts';
export { importFeed, scheduledImport } from './import-feed.ts';
export { publishAsset } from './publish-asset.ts';
