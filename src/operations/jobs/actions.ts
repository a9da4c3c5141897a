import { z } from 'zod';
import { moveFolderOfPath } from '../../aem/dam-paths.ts';
import { refuseRetired, requirePresent } from '../../assets/access/change-asset.ts';
import { editWithin, editSchema } from '../../assets/changes/edit.ts';
import { cancel, remove, reprocess, restore, retry } from '../../assets/changes/lifecycle.ts';
import { purge } from '../../assets/changes/purge.ts';
import { placementAfter, checkedMove, type FolderMove } from '../../assets/filing/move-folder.ts';
import { folderOf } from '../../assets/metadata/layers.ts';
import { lockAsset, newestRecord, type VersionRecord } from '../../assets/records/records.ts';
import { stepOrder } from '../../assets/runs/custom-steps.ts';
import { markChanged } from '../../outlets/publishing/publications.ts';
import { isStillPublic } from '../../outlets/publishing/still-public.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Tx } from '../../storage/catalog/catalog.ts';
import { PRIORITY } from '../../storage/catalog/outbox.ts';
import type { Config, Services } from '../services.ts';

export const stepsToRedo = z
  .array(z.string().max(64))
  .min(1)
  .optional()
  .describe('For reprocess. All of them by default');

/** What an operator can do to one asset, or by a job to many. */
export const actionSchema = z.strictObject({
  action: z.enum([
    'retry',
    'cancel',
    'reprocess',
    'delete',
    'restore',
    'purge',
    'publish',
    'move',
    'edit',
  ]),
  steps: stepsToRedo,
  target: z.string().optional().describe('For publish. All of them by default'),
  edit: editSchema
    .pick({ set: true, lists: true, remove: true, revert: true, addTags: true, removeTags: true })
    .optional()
    .describe('For edit'),
  folders: z
    .strictObject({ from: z.string(), to: z.string() })
    .optional()
    .describe('For move. See POST /api/folders/move'),
});
export type Action = z.output<typeof actionSchema>;

export function requireKnownSteps({ customSteps }: Config, steps: string[] = []): void {
  const known = stepOrder(customSteps).filter(
    (name) => !['fetch', 'approve', 'publish'].includes(name),
  );
  const unknown = steps.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new Refusal(
      'invalid',
      `"${unknown}" is no step that can be run again. Choose from ${known.join(', ')}.`,
    );
}

export function act({ catalog, config }: Services, id: string, action: Action): Promise<void> {
  return catalog.write((tx) => actWithin(tx, config, id, action, PRIORITY.interactive));
}

/** Throws a `Refusal`, having changed nothing, if the action does not apply to the asset. */
export async function actWithin(
  tx: Tx,
  config: Config,
  id: string,
  { action, steps, target, folders, edit }: Action,
  priority: number,
): Promise<void> {
  const found = await lockAsset(tx, id);
  // A removal is retried by itself, but these make it happen now, also for a deleted asset.
  const hurries = (action === 'retry' || action === 'publish') && (await isStillPublic(tx.db, id));
  if (hurries && (await markChanged(tx, config, id, { catchUp: true, only: target }))) return;
  const asset =
    (action === 'restore' || action === 'purge') && found ? found : requirePresent(id, found);
  if (['retry', 'reprocess', 'edit'].includes(action)) refuseRetired(asset);
  const newest = await newestRecord(tx.db, asset);
  switch (action) {
    case 'retry':
      if (await hasFailedPublishing(tx, id)) return publish(tx, config, id, undefined);
      return retry(tx, newest, priority);
    case 'publish':
      return publish(tx, config, id, target);
    case 'edit':
      return editWithin(
        tx,
        config,
        newest,
        { set: {}, revert: [], lists: 'add', ...edit },
        priority,
      );
    case 'move':
      return moveWithFolder(tx, config, newest, folders);
    case 'cancel':
      return cancel(tx, newest);
    case 'reprocess':
      requireKnownSteps(config, steps);
      return reprocess(tx, newest, config, steps, priority);
    case 'delete':
      return remove(tx, newest);
    case 'purge':
      return purge(tx, asset);
    case 'restore':
      return restore(tx, newest, priority);
  }
}

async function moveWithFolder(
  tx: Tx,
  config: Config,
  record: VersionRecord,
  folders: FolderMove | undefined,
): Promise<void> {
  if (!folders) throw new Refusal('invalid', 'A move needs `folders`, with `from` and `to`.');
  const moveTo = placementAfter(checkedMove(folders), record.asset);
  await editWithin(tx, config, record, { set: {}, revert: [], moveTo }, PRIORITY.bulk);
  await moveFolderOfPath(tx.db, record.asset, folderOf(record.asset.path) ?? '/');
}

async function publish(
  tx: Tx,
  config: Config,
  id: string,
  only: string | undefined,
): Promise<void> {
  if (await markChanged(tx, config, id, { catchUp: true, only })) return;
  throw new Refusal('conflict', 'No target is to have this asset.');
}

async function hasFailedPublishing({ db }: Tx, id: string): Promise<boolean> {
  const failed = await db
    .selectFrom('publications')
    .select('target')
    .where('assetId', '=', id)
    .where('state', '=', 'failed')
    .execute();
  return failed.length > 0;
}
