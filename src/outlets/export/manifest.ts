import { z } from 'zod';
import { assetSchema } from '../../assets/views/asset-schema.ts';
import type { RevisionView } from '../../assets/views/full-view.ts';

/** An upload leaves a file of this name out. */
export const MANIFEST_NAME = 'millrace-manifest.jsonl';

export const manifestEntrySchema = assetSchema
  .pick({
    id: true,
    externalId: true,
    version: true,
    name: true,
    path: true,
    type: true,
    bytes: true,
    sha256: true,
    status: true,
    decisions: true,
    terms: true,
  })
  .extend({ error: z.string().optional().describe('Why the file is not in the export') });
export type ManifestEntry = z.output<typeof manifestEntrySchema>;

/** An asset's own `error` is about its processing, and does not keep its file out of an export. */
export function entryOf(asset: RevisionView): ManifestEntry {
  return manifestEntrySchema.parse({ ...asset, error: undefined });
}

export function manifestLine(entry: ManifestEntry): string {
  return `${JSON.stringify(manifestEntrySchema.parse(entry))}\n`;
}
