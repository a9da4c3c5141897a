import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { deservesReview } from '../approval/review.ts';
import { mostApprovalsNeeded } from '../approval/rules.ts';
import { journal } from '../catalog/journal.ts';
import { updateAsset, updateVersion } from '../catalog/records.ts';
import { METADATA_STEPS } from '../intake/versions.ts';
import { metadataSchema } from '../metadata/schema.ts';
import { redoSteps } from '../pipeline/runs.ts';
import { reindex } from '../search/reindex.ts';
import type { Services } from '../services.ts';
import { check } from '../validation.ts';
import { changeAsset, requireSeen, seenFields } from './change-asset.ts';

export const editSchema = z.strictObject({
  set: metadataSchema.default({}).describe('A null hides the field, whatever else gives it'),
  revert: z.array(z.string()).default([]).describe('Fields whose edits are to be forgotten'),
  ...seenFields,
});

/** A person's edit, which outranks every other source and outlasts reprocessing and new versions. */
export function editMetadata(
  { catalog, config }: Pick<Services, 'catalog' | 'config'>,
  id: string,
  { set, revert, ...seen }: z.output<typeof editSchema>,
): Promise<void> {
  return changeAsset(catalog, id, async (tx, record) => {
    const { asset, version } = record;
    requireSeen(record, seen);
    const replaced = new Set([...revert, ...Object.keys(set)].map((name) => name.toLowerCase()));
    const kept = Object.entries(asset.edits).filter(([name]) => !replaced.has(name.toLowerCase()));
    const edits = check(metadataSchema, { ...Object.fromEntries(kept), ...set });
    if (isDeepStrictEqual(edits, asset.edits)) return;

    await updateAsset(tx, asset, { edits });
    await reindex(tx, record);
    // An editor can approve, so an approval stands, unless it took more than one person.
    const approvalsFloor = version.approvalsNeeded ?? mostApprovalsNeeded(config.approval);
    await updateVersion(tx, record, { approvalsFloor });
    const newReview = approvalsFloor > 1 && (await deservesReview(tx, record));
    await redoSteps(tx, record, { redo: METADATA_STEPS, newReview });
    await journal(tx, 'asset.updated', record, { fields: [...Object.keys(set), ...revert] });
  });
}
