import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { Refusal } from '../../platform/errors.ts';
import { metadataSchema } from '../../platform/metadata-schema.ts';
import { fieldValue, textsOf, type Metadata } from '../../platform/metadata.ts';
import { check, shortText } from '../../platform/validation.ts';
import type { Tx } from '../../storage/catalog/catalog.ts';
import { journal } from '../../storage/catalog/journal.ts';
import type { Asset, Version } from '../../storage/catalog/tables.ts';
import { ADMIN, hasRole, mayApprove } from '../access/caller.ts';
import {
  changeAsset,
  requireExpectedVersion,
  expectedVersionFields,
} from '../access/change-asset.ts';
import { changesBetween, reviewedContentOf } from '../approval/changes.ts';
import { needsNewReview } from '../approval/review.ts';
import { stagesOfAnyRule } from '../approval/rules.ts';
import { narrowSnapshot } from '../approval/snapshot.ts';
import { strictest, openStages } from '../approval/stages.ts';
import { tally } from '../approval/verdict.ts';
import { noteVoidedApprovals } from '../approval/void-approvals.ts';
import { folderFor } from '../filing/folder-for.ts';
import { candidatePaths } from '../filing/names.ts';
import { movePath } from '../filing/paths.ts';
import { reindex } from '../indexing/reindex.ts';
import { checkedFields } from '../metadata/known-fields.ts';
import { statedFactsOf, foundTagsOf, tagsOf, metadataOf } from '../metadata/layers.ts';
import { checkedRemovals, withListsEdited } from '../metadata/list-edits.ts';
import { updateAsset, updateVersion, type VersionRecord } from '../records/records.ts';
import { redoSteps } from '../runs/runs.ts';
import { outdatedByEdit } from '../runs/step-outputs.ts';
import type { Services } from '../services.ts';
import { METADATA_STEPS } from './versions.ts';

export const editSchema = z.strictObject({
  set: metadataSchema.default({}).describe('A null hides the field, whatever else gives it'),
  lists: z
    .enum(['add', 'replace'])
    .optional()
    .describe(
      'What `set` does to a list. By default a job adds, and an edit of one asset replaces',
    ),
  remove: metadataSchema.optional().describe('The items to take out of each list'),
  revert: z.array(z.string()).default([]).describe('Fields whose edits are to be forgotten'),
  tags: z.array(shortText(200)).max(200).optional().describe('The whole list, as corrected'),
  addTags: z.array(shortText(200)).max(200).optional(),
  removeTags: z.array(shortText(200)).max(200).optional(),
  was: metadataSchema
    .optional()
    .describe('The values that you saw. Refused if one has changed since'),
  ...expectedVersionFields,
});

/**
 * Applies a person's edit. Edits override every other source, and survive reprocessing and new
 * versions.
 */
export function editMetadata(
  { catalog, config }: Pick<Services, 'catalog' | 'config'>,
  id: string,
  edit: z.output<typeof editSchema>,
): Promise<void> {
  return changeAsset(catalog, id, (tx, record) => editWithin(tx, config, record, edit));
}

export async function editWithin(
  tx: Tx,
  config: Services['config'],
  record: VersionRecord,
  {
    set: written,
    lists,
    remove = {},
    revert,
    tags: wholeList,
    addTags,
    removeTags,
    was,
    moveTo,
    ...seen
  }: z.output<typeof editSchema> & { moveTo?: Asset['placement'] },
  priority?: number,
): Promise<void> {
  const { asset, version } = record;
  requireExpectedVersion(record, seen);
  requireUnchanged(record, was);
  const present = { ...asset.edits, ...metadataOf(record) };
  const editsWithout = (fields: string[]): Metadata => {
    const names = new Set(fields.map((name) => name.toLowerCase()));
    return Object.fromEntries(
      Object.entries(asset.edits).filter(([name]) => !names.has(name.toLowerCase())),
    );
  };
  const set = withListsEdited(
    { asset: { ...asset, edits: editsWithout(revert) }, version },
    {
      set: checkedFields(written, config.hub.uploadForm, config.timeZone, present),
      remove: checkedRemovals(remove, config.hub.uploadForm),
      adds: lists === 'add',
    },
  );
  const labels = wholeList ?? tagsOf(record).map(({ label }) => label);
  const tags = (wholeList ?? addTags ?? removeTags) && [
    ...labels.filter((label) => !removeTags?.includes(label)),
    ...(addTags ?? []),
  ];
  const edits = check(metadataSchema, {
    ...editsWithout([...revert, ...Object.keys(set)]),
    ...set,
  });
  const tagEdits = tags ? correctionsTo(version, tags) : asset.tagEdits;
  const placement = moveTo ?? asset.placement;
  if (
    isDeepStrictEqual([edits, tagEdits, placement], [asset.edits, asset.tagEdits, asset.placement])
  )
    return;

  const { caller = ADMIN } = tx;
  const changes = changesBetween(
    reviewedContentOf(record),
    reviewedContentOf({ asset: { ...asset, edits, tagEdits }, version }),
  );
  const folderWith = (them: Metadata): string =>
    folderFor(
      config,
      { ...asset, allowedFolders: null },
      version.folder,
      statedFactsOf({ asset: { ...asset, edits: them }, version }),
    );
  // A caller with no folder limit clears `allowedFolders` only if the edit moves the asset.
  const allowedFolders =
    caller.folders ??
    (!moveTo && folderWith(edits) === folderWith(asset.edits) ? asset.allowedFolders : null);
  await updateAsset(tx, asset, { edits, tagEdits, allowedFolders, placement });
  if (moveTo) await movePath(tx, asset, candidatePaths(moveTo.folder, moveTo.name, [], asset.id));
  await reindex(tx, record);

  const isApprover = mayApprove(caller, asset, config.access.selfApproval);
  const needsPerson = !isApprover || version.stages === null;
  const stagesFloor = strictest(
    version.stages,
    version.stagesFloor,
    openStages(needsPerson ? 1 : 0),
  );
  // Until a version has been reviewed, any rule may turn out to apply.
  const needed = version.stages
    ? stagesFloor
    : strictest(stagesFloor, stagesOfAnyRule(config.approval));
  await updateVersion(tx, record, { stagesFloor });
  const vote = {
    decision: 'approve',
    approver: caller.name,
    route: 'api',
    groups: caller.groups,
  } as const;
  // Approvals stand if the editor could have given them alone, or if what was reviewed is the same.
  // Only an approver may move what is live without a review.
  const stands =
    changes.length === 0
      ? isApprover || version.status !== 'approved'
      : isApprover && version.status !== 'rejected' && tally(needed, [vote]).verdict === 'approved';
  const newReview = !stands && (await needsNewReview(tx, record));
  if (newReview) await noteVoidedApprovals(tx, record, `An edit by ${caller.name}`);
  if (hasRole(caller, 'approver')) {
    // A licence's end changes the expiry too, without naming it.
    const changed = Object.fromEntries(changes.map(({ field, to }) => [field, to]));
    await narrowSnapshot(tx, record, { ...changed, ...set }, config.timeZone);
  }
  await redoSteps(tx, record, {
    redo: [...METADATA_STEPS, ...outdatedByEdit(config.customSteps, record)],
    newReview,
    priority,
  });
  await journal(tx, 'asset.updated', record, {
    fields: [...Object.keys(set), ...revert, ...(tags ? ['tags'] : [])],
    changes,
  });
}

function requireUnchanged(record: VersionRecord, was: Metadata = {}): void {
  const metadata = metadataOf(record);
  for (const [field, seen] of Object.entries(was)) {
    const current = fieldValue(metadata, field) ?? null;
    if (isDeepStrictEqual(current, seen)) continue;
    const news =
      current === null
        ? 'removed it'
        : `changed it to "${textsOf(current).join(', ').slice(0, 200)}"`;
    throw new Refusal(
      'conflict',
      `Since you looked at ${field}, someone has ${news}. Your change was not saved.`,
    );
  }
}

/**
 * Tag edits are stored as additions and removals, so that a later model's new tags still appear.
 */
function correctionsTo(version: Version, wanted: string[]): Asset['tagEdits'] {
  const found = foundTagsOf(version).map(({ label }) => label);
  const added = [...new Set(wanted)].filter((label) => !found.includes(label));
  const removed = found.filter((label) => !wanted.includes(label));
  return added.length + removed.length > 0 ? { added, removed } : null;
}
