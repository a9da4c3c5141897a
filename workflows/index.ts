export { ingestAsset } from './ingest-asset.ts';
