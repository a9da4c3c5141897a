import { claimBlob, type StagedBlob } from '../../storage/blobs/blobs.ts';
import type { Tx } from '../../storage/catalog/catalog.ts';
import type { Rendition, VersionKey } from '../../storage/catalog/tables.ts';
import { ofVersion } from '../records/records.ts';
import { noteSuperseded } from '../release/live-renditions.ts';

export type NewRendition = Omit<Rendition, keyof VersionKey | 'step'>;

/** Which step made each of a version's renditions. */
export function renditionMakers(
  { db }: Tx,
  version: VersionKey,
): Promise<Pick<Rendition, 'name' | 'step'>[]> {
  return db.selectFrom('renditions').select(['name', 'step']).where(ofVersion(version)).execute();
}

/** Replaces the renditions that a step made for a version, and any others with the same names. */
export async function setRenditions(
  tx: Tx,
  { assetId, arrival }: VersionKey,
  step: string,
  renditions: NewRendition[],
): Promise<void> {
  const before = await tx.db
    .deleteFrom('renditions')
    .where(ofVersion({ assetId, arrival }))
    .where((eb) =>
      eb.or([eb('step', '=', step), ...renditions.map(({ name }) => eb('name', '=', name))]),
    )
    .returning('sha256')
    .execute();
  await noteSuperseded(tx, before, renditions);
  if (renditions.length === 0) return;
  await tx.db
    .insertInto('renditions')
    .values(
      renditions.map(({ name, type, width, height, sha256, bytes }) => ({
        assetId,
        arrival,
        step,
        name,
        type,
        width,
        height,
        sha256,
        bytes,
      })),
    )
    .execute();
}

export async function keepRenditions(
  tx: Tx,
  version: VersionKey,
  step: string,
  staged: (NewRendition & StagedBlob)[],
): Promise<void> {
  for (const blob of staged) await claimBlob(tx, blob);
  await setRenditions(tx, version, step, staged);
}
