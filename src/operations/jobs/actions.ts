import { z } from 'zod';
import { moveFolderOfPath } from '../../aem/dam-paths.ts';
import { noSuchAsset, deletedAsset } from '../../assets/access/visibility.ts';
import { checkedMove } from '../../assets/filing/move-folder.ts';
import { commit } from '../../assets/life-cycle/commit.ts';
import { lockState } from '../../assets/life-cycle/load.ts';
import { purge } from '../../assets/life-cycle/purge.ts';
import { newestOf, type AssetState } from '../../assets/records/state.ts';
import type { AssetEvent } from '../../assets/life-cycle/transition.ts';
import { editSchema } from '../../assets/life-cycle/edit-request.ts';
import { folderOf } from '../../assets/metadata/layers.ts';
import { stepOf } from '../../assets/records/records.ts';
import { stepOrder } from '../../assets/steps/custom-steps.ts';
import { markChanged } from '../../outlets/publishing/publications.ts';
import { isStillPublic } from '../../outlets/publishing/still-public.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Tx } from '../../storage/catalog/catalog.ts';
import { PRIORITY } from '../../storage/catalog/outbox.ts';
import { forgetDoubtful } from '../../storage/catalog/results.ts';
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

export function act(services: Services, id: string, action: Action): Promise<void> {
  return services.catalog.write((tx) => actWithin(tx, services, id, action));
}

/** Throws a `Refusal`, having changed nothing, if the action does not apply to the asset. */
export async function actWithin(
  tx: Tx,
  services: Services,
  id: string,
  { action, steps, target, folders, edit }: Action,
  priority: number = PRIORITY.interactive,
): Promise<void> {
  const { config } = services;
  const state = await lockState(tx, id);
  // A removal is retried by itself, but these make it happen now, also for an asset that is gone.
  const hurries = (action === 'retry' || action === 'publish') && (await isStillPublic(tx.db, id));
  const isHurried = hurries && (await markChanged(tx, config, id, { catchUp: true, only: target }));
  if (
    isHurried &&
    (action === 'publish' || !state || state.asset.deletedAt || state.asset.retiredAt)
  )
    return;
  if (!state) throw noSuchAsset(id);
  const change = (event: AssetEvent, from = state): Promise<AssetState> =>
    commit(tx, services, from, event, { priority });

  switch (action) {
    case 'retry': {
      const publications = await tx.db
        .selectFrom('publications')
        .selectAll()
        .where('assetId', '=', id)
        .execute();
      await change({ type: 'retry' }, { ...state, publications });
      if (publications.some((each) => each.state === 'failed'))
        await markChanged(tx, config, id, { catchUp: true });
      return;
    }
    case 'publish':
      if (state.asset.deletedAt) throw deletedAsset(id);
      if (await markChanged(tx, config, id, { catchUp: true, only: target })) return;
      throw new Refusal('conflict', 'No target is to have this asset.');
    case 'edit':
      return void (await change({
        type: 'edit',
        edit: { set: {}, revert: [], lists: 'add', ...edit },
      }));
    case 'move': {
      if (!folders) throw new Refusal('invalid', 'A move needs `folders`, with `from` and `to`.');
      const { asset } = await change({ type: 'followFolder', ...checkedMove(folders) });
      return moveFolderOfPath(tx.db, asset, folderOf(asset.path) ?? '/');
    }
    case 'reprocess': {
      requireKnownSteps(config, steps);
      const newest = newestOf(await change({ type: 'reprocess', steps }));
      const { sha256 } = newest.version;
      if (sha256 && stepOf(newest, 'enrich')?.state === 'pending') await forgetDoubtful(tx, sha256);
      return;
    }
    case 'purge':
      return purge(tx, services, state);
    default:
      await change({ type: action });
  }
}
