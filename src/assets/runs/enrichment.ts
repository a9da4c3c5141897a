import { isDeepStrictEqual } from 'node:util';
import type { RunStatus, Skipped } from '../../../workflows/contract.ts';
import { VERSION } from '../../platform/installation.ts';
import type { Metadata } from '../../platform/metadata.ts';
import type { MediaReader } from '../../processing/media/media-reader.ts';
import type { Tagger } from '../../processing/tagging/tagger.ts';
import { now } from '../../storage/catalog/catalog.ts';
import type { Version } from '../../storage/catalog/tables.ts';
import { findOriginal } from '../duplicates/duplicates.ts';
import { withFingerprint } from '../duplicates/fingerprints.ts';
import { statedFactsOf, merge } from '../metadata/layers.ts';
import { stepOf } from '../records/records.ts';
import type { Services } from '../services.ts';
import type { StepContext } from './attempt.ts';
import { describeVersion, readSidecar } from './description.ts';
import { renditionsFor } from '../steps/renditions.ts';

/** Reads a version's file and its sidecar, and makes its renditions. */
export async function enrichVersion(
  services: Services & { media: MediaReader; tagger: Tagger | undefined },
  { record, signal, commit }: StepContext,
): Promise<RunStatus | Skipped> {
  const { version } = record;
  const type = version.type ?? 'application/octet-stream';
  const renditions = renditionsFor(services.config.renditions, statedFactsOf(record));
  // An activity costs more than a small file's whole work, so none is spent to find no tagger.
  const skipsTagging = !services.tagger && stepOf(record, 'tag')?.state === 'pending';

  const status = await services.blobs.staging(async (stage) => {
    const described = await describeVersion(services, version, { type, renditions, signal }, stage);
    const sidecar = await readSidecar(services, version, signal);
    const { properties, warnings, width, height, embedded, text, fingerprint } =
      described.description;
    const read = { width, height, embedded, text, sidecar: sidecar.metadata };
    const derived = withBookkeeping(version, read, properties);

    const picture = { version, fingerprint, readPreview: described.readPreview };
    // This commits again if the picture first has to be compared with a likely copy.
    return withFingerprint(services, picture, (claimFingerprint) =>
      commit(async (tx) => {
        const claim = await claimFingerprint(tx);
        await described.keep(tx);
        const duplicateOf = await findOriginal(tx.db, version);
        return {
          found: { ...read, ...claim, derived, duplicateOf },
          quality: described.description.quality ?? { sharpness: null, whiteBackground: null },
          restored: sidecar,
          skipsTagging,
          warnings: [...warnings, ...sidecar.warnings],
        };
      }),
    );
  });
  return status === 'processing' && skipsTagging ? { skipped: 'tag' } : status;
}

/**
 * When and by which release the file was read stay as they are if the result is the same, so that
 * reprocessing alone publishes nothing, even after an upgrade.
 */
function withBookkeeping(version: Version, read: Partial<Version>, properties: Metadata): Metadata {
  const { processedAt = null, processingVersion = null } = version.derived;
  const asBefore = merge([properties, { processedAt, processingVersion }]);
  return isDeepStrictEqual({ ...version, ...read, derived: asBefore }, version)
    ? asBefore
    : merge([properties, { processedAt: now(), processingVersion: VERSION }]);
}
