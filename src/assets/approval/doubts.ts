import mime from 'mime-types';
import { decoderFor } from '../../processing/media/decoders/registry.ts';
import type { Withdrawal } from '../../storage/catalog/tables.ts';
import { newestOf, recordAt, type AssetState } from '../records/state.ts';
import { stepOf, type VersionRecord } from '../records/records.ts';

// Reasons for which no rule approves a file.

/** Documents, EPS files and sound may well hold no picture. */
const ALWAYS_HAS_PREVIEW = /^(image\/|video\/|application\/pdf$)/;
const DAMAGE =
  /^(The file is damaged|No preview: (the file could not be decoded|the decoder crashed))/;

/**
 * Whether a file is damaged, or should have a preview and has none. Its name counts beside its type,
 * because a picture may be too broken to be recognised.
 */
export function isFlawed(record: VersionRecord): boolean {
  const { type, name } = record.version;
  const warnings = stepOf(record, 'enrich')?.warnings ?? [];
  const claimed = type?.startsWith('audio/') ? [] : [type ?? '', mime.lookup(name) || ''];
  const needsPreview = claimed.some((each) => ALWAYS_HAS_PREVIEW.test(each) && decoderFor(each));
  return warnings.some(
    (warning) => DAMAGE.test(warning) || (needsPreview && warning.startsWith('No preview')),
  );
}

/** Whether the newest version puts, say, a document in a picture's place. */
export function changesKindOfMedia(state: AssetState): boolean {
  const { arrival, type } = newestOf(state).version;
  const earlier =
    recordAt(state, state.snapshot?.arrival) ??
    state.records.findLast(({ version }) => version.arrival < arrival && version.type !== null);
  const kindOf = (each: string | null): string | undefined =>
    each?.replace(/^(image|video|audio)\/.*/, '$1');
  return earlier !== undefined && kindOf(earlier.version.type) !== kindOf(type);
}

/**
 * The asset's own withdrawal, until it is approved again. Or else that of its newest file, on any asset,
 * until the file is approved there again.
 */
export function withdrawalOf(state: AssetState): (Withdrawal & { isOfCopy: boolean }) | undefined {
  const { asset, snapshot, withdrawnFiles } = state;
  if (asset.withdrawal) return { ...asset.withdrawal, isOfCopy: false };
  const { sha256 } = newestOf(state).version;
  if (sha256 === recordAt(state, snapshot?.arrival)?.version.sha256) return undefined;
  const file = withdrawnFiles.findLast((each) => each.sha256 === sha256);
  return (
    file && {
      by: file.withdrawnBy,
      comment: file.comment,
      at: file.withdrawnAt,
      isOfCopy: file.assetId !== asset.id,
    }
  );
}
