import type { Caller } from '../../assets/access/caller.ts';
import { requireVisible } from '../../assets/access/visibility.ts';
import { metadataOf } from '../../assets/metadata/layers.ts';
import { newestRecord } from '../../assets/records/records.ts';
import { exportedSidecar } from '../../processing/media/embedded/exported-sidecar.ts';
import { withoutCoordinates } from '../../processing/media/embedded/fields.ts';
import type { Snapshot } from '../../storage/catalog/tables.ts';
import type { Services } from '../services.ts';

/** Millrace works these out from the file whenever it processes it. */
const DERIVED = new Set(
  'processedAt processingVersion colors dominantColors colorSpace colorProfile hasAlpha frames pages duration'.split(
    ' ',
  ),
);

/**
 * An XMP sidecar with an asset's metadata and terms, as the caller may see them, or else as they were
 * approved.
 */
export async function sidecarOf(
  { catalog: { db }, config }: Services,
  caller: Caller,
  id: string,
  approved?: Snapshot,
): Promise<string> {
  const { asset, only } = await requireVisible(db, caller, id);
  const snapshot = only ?? approved;
  const record = await newestRecord(db, asset);
  const hidden = snapshot ? [] : Object.entries(asset.edits).filter(([, value]) => value === null);
  const seen =
    only && !config.keepPosition ? withoutCoordinates(only.metadata) : snapshot?.metadata;
  const fields = [...Object.entries(seen ?? metadataOf(record)), ...hidden];
  const metadata = Object.fromEntries(fields.filter(([field]) => !DERIVED.has(field)));
  return exportedSidecar(
    metadata,
    (snapshot ?? record.version).terms,
    snapshot ? null : asset.tagEdits,
  );
}
