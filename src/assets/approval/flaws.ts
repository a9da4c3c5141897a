import mime from 'mime-types';
import { decoderFor } from '../../processing/media/decoders/registry.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import { stepOf, type VersionRecord } from '../records/records.ts';
import { findSnapshot } from '../release/released.ts';

/** Documents, EPS files and sound may well hold no picture. */
const ALWAYS_HAS_PREVIEW = /^(image\/|video\/|application\/pdf$)/;
const DAMAGE =
  /^(The file is damaged|No preview: (the file could not be decoded|the decoder crashed))/;

/**
 * Whether a file is damaged, or should have a preview and has none. No rule approves such a file, unless
 * it is live already. A name counts beside the type, because a picture may be too broken to be recognised.
 */
export async function isFlawed(db: Db, record: VersionRecord): Promise<boolean> {
  const { version } = record;
  const enrich = stepOf(record, 'enrich');
  if (enrich?.state !== 'done') return false;
  const types = [version.type, version.type?.startsWith('audio/') || mime.lookup(version.name)];
  const lacksPreview =
    enrich.warnings.some((warning) => warning.startsWith('No preview')) &&
    types.some(
      (type) => typeof type === 'string' && ALWAYS_HAS_PREVIEW.test(type) && decoderFor(type),
    );
  if (!lacksPreview && !enrich.warnings.some((warning) => DAMAGE.test(warning))) return false;
  return (await findSnapshot(db, version.assetId))?.arrival !== version.arrival;
}
