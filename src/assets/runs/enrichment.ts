import { isDeepStrictEqual } from 'node:util';
import { VERSION } from '../../platform/installation.ts';
import type { Metadata, Json } from '../../platform/metadata.ts';
import type { MediaReader } from '../../processing/media/media-reader.ts';
import { now, type Tx } from '../../storage/catalog/catalog.ts';
import type { Version } from '../../storage/catalog/tables.ts';
import { findOriginal } from '../duplicates/duplicates.ts';
import { withFingerprint } from '../duplicates/fingerprints.ts';
import type { StepResult } from '../life-cycle/events/steps.ts';
import { statedFactsOf, merge } from '../metadata/layers.ts';
import type { VersionRecord } from '../records/records.ts';
import type { Services } from '../services.ts';
import { describeVersion, readSidecar } from './description.ts';
import { renditionsFor } from '../steps/renditions.ts';

/**
 * Reads a version's file and its sidecar, and makes its renditions. `commit` opens the transaction that
 * keeps them. It is called again if the picture first has to be compared with a likely copy.
 */
export function enrichVersion<Answer>(
  services: Services & { media: MediaReader },
  record: VersionRecord,
  signal: AbortSignal,
  commit: (keep: (tx: Tx) => Promise<StepResult>) => Promise<Answer>,
): Promise<Answer> {
  const { version } = record;
  const type = version.type ?? 'application/octet-stream';
  const renditions = renditionsFor(services.config.renditions, statedFactsOf(record));

  return services.blobs.staging(async (stage) => {
    const described = await describeVersion(services, version, { type, renditions, signal }, stage);
    const sidecar = await readSidecar(services, version, signal);
    const { properties, warnings, width, height, embedded, text, fingerprint } =
      described.description;
    const read = { width, height, embedded, text, sidecar: sidecar.metadata };
    const derived = withBookkeeping(version, read, properties);

    const picture = { version, fingerprint, readPreview: described.readPreview };
    return withFingerprint(services, picture, (claimFingerprint) =>
      commit(async (tx) => {
        const claim = await claimFingerprint(tx);
        await described.keep(tx);
        const duplicateOf = await findOriginal(tx.db, version);
        return {
          found: { ...read, ...claim, derived, duplicateOf },
          restored: sidecar,
          warnings: [...warnings, ...sidecar.warnings],
        };
      }),
    );
  });
}

/** `processedAt` stays if the result is the same, so that reprocessing alone publishes nothing. */
function withBookkeeping(version: Version, read: Partial<Version>, properties: Metadata): Metadata {
  const derivedAt = (processedAt: Json): Metadata =>
    merge([properties, { processedAt, processingVersion: VERSION }]);
  const asBefore = derivedAt(version.derived.processedAt ?? null);
  return isDeepStrictEqual({ ...version, ...read, derived: asBefore }, version)
    ? asBefore
    : derivedAt(now());
}
