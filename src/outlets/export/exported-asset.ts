import { z } from 'zod';
import type { Caller } from '../../assets/access/caller.ts';
import { requireVisible } from '../../assets/access/visibility.ts';
import { statesOf } from '../../assets/life-cycle/load.ts';
import { ofVersion } from '../../assets/records/records.ts';
import { recordAt } from '../../assets/records/state.ts';
import { findSnapshot } from '../../assets/release/released.ts';
import { describeById } from '../../assets/views/describe-assets.ts';
import { releasedView } from '../../assets/views/released-view.ts';
import { reviewView } from '../../assets/views/review-view.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import type { Snapshot, Version } from '../../storage/catalog/tables.ts';
import type { PublicFiles } from '../public-files.ts';
import type { Services } from '../services.ts';
import { entryOf, manifestEntrySchema, type ManifestEntry } from './manifest.ts';
import { sidecarOf } from './sidecar.ts';

export const exportedAssetSchema = manifestEntrySchema.extend({
  sidecar: z.string().optional().describe('Its XMP. There is none if `error` is set'),
});
export type ExportedAsset = z.output<typeof exportedAssetSchema>;

const HELD = 'It is on hold, so it was left out.';
const NOT_APPROVED = 'It has no approved version that you may see.';
const NO_FILE_YET = 'It has not been fetched and filed yet.';

/** What an export holds of one asset. The ZIP and the command both go by this. */
export async function exportedAsset(
  services: Services & { publicFiles: PublicFiles },
  caller: Caller,
  id: string,
  { approved }: { approved: boolean },
): Promise<ExportedAsset> {
  const { db } = services.catalog;
  const { asset, only, seesVersion } = await requireVisible(db, caller, id);
  let entry = entryOf(await describeById(services, id, caller));
  if (asset.heldAt) return { ...entry, status: 'held', error: HELD };

  const snapshot = only ?? (approved ? await findSnapshot(db, id) : undefined);
  if (approved || only) {
    const [state] = await statesOf(db, [asset]);
    const version = state && recordAt(state, snapshot?.arrival)?.version;
    if (!snapshot || !version || !seesVersion(version)) return { ...entry, error: NOT_APPROVED };
    const decisions = only ? [] : await decisionsBehind(db, snapshot, version);
    entry = { ...entryOf(releasedView(state, snapshot, version)), decisions };
  }

  const { path, sha256, bytes, type } = entry;
  if (path === null || sha256 === null || bytes === null) return { ...entry, error: NO_FILE_YET };
  try {
    const file = only && (await services.publicFiles.original({ sha256, bytes, type: type ?? '' }));
    return { ...entry, ...file, sidecar: await sidecarOf(services, caller, id, snapshot) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { ...entry, sha256: null, bytes: null, error: error.message };
  }
}

/** The decisions of the review that ended in this snapshot. */
async function decisionsBehind(
  db: Db,
  snapshot: Snapshot,
  version: Version,
): Promise<ManifestEntry['decisions']> {
  const decisions = await db
    .selectFrom('decisions')
    .selectAll()
    .where(ofVersion(snapshot))
    .where('review', '=', snapshot.basis.review)
    .where('isSetAside', '=', 0)
    .orderBy('seq')
    .execute();
  return reviewView(version, decisions).decisions;
}
