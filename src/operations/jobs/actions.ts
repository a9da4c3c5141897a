import { z } from 'zod';
import { LONGEST_COMMENT } from '../../../workflows/contract.ts';
import { moveFolderOfPath } from '../../aem/dam-paths.ts';
import { ADMIN, type Role } from '../../assets/access/caller.ts';
import { noSuchAsset, deletedAsset } from '../../assets/access/visibility.ts';
import { decisionSchema } from '../../assets/approval/decision-schema.ts';
import { checkedMove, type FolderMove } from '../../assets/filing/move-folder.ts';
import { folderPath } from '../../assets/filing/names.ts';
import { placeHold, liftHolds } from '../../assets/holds/holds.ts';
import { voteBy } from '../../assets/life-cycle/actions.ts';
import { commit } from '../../assets/life-cycle/commit.ts';
import { editSchema } from '../../assets/life-cycle/edit-request.ts';
import { lockState, withPublications } from '../../assets/life-cycle/load.ts';
import { purge } from '../../assets/life-cycle/purge.ts';
import type { AssetEvent } from '../../assets/life-cycle/transition.ts';
import { checkedFields } from '../../assets/metadata/known-fields.ts';
import { folderOf } from '../../assets/metadata/layers.ts';
import { stepOf } from '../../assets/records/records.ts';
import { newestOf, type AssetState } from '../../assets/records/state.ts';
import { stepOrder } from '../../assets/steps/custom-steps.ts';
import { teachableTerm } from '../../assets/teaching/examples.ts';
import { markChanged } from '../../outlets/publishing/publications.ts';
import { isStillPublic } from '../../outlets/publishing/still-public.ts';
import { Refusal } from '../../platform/errors.ts';
import { shortText } from '../../platform/validation.ts';
import type { Tx } from '../../storage/catalog/catalog.ts';
import { PRIORITY } from '../../storage/catalog/outbox.ts';
import { forgetDoubtful } from '../../storage/catalog/results.ts';
import type { Services } from '../services.ts';
export const stepsToRedo = z
  .array(z.string().max(64))
  .min(1)
  .optional()
  .describe('For reprocess. All of them by default');

/** What can be done to one asset, or by a job to many, and the lowest role that may start such a job. */
const JOB_ROLES = {
  approve: 'approver',
  reject: 'approver',
  withdraw: 'approver',
  reopen: 'approver',
  resubmit: 'contributor',
  hold: 'approver',
  lift: 'approver',
  move: 'approver',
  teach: 'approver',
  edit: 'contributor',
  retry: 'admin',
  cancel: 'admin',
  reprocess: 'admin',
  delete: 'admin',
  restore: 'admin',
  purge: 'admin',
  publish: 'admin',
} as const satisfies Record<string, Role>;

export const MOST_SEEN = 5000;

export const actionSchema = z.strictObject({
  action: z.enum(Object.keys(JOB_ROLES) as (keyof typeof JOB_ROLES)[]),
  comment: z.string().max(LONGEST_COMMENT).optional().describe('For a decision, withdraw or lift'),
  reason: z
    .string()
    .trim()
    .min(1, 'expected a reason')
    .max(LONGEST_COMMENT)
    .optional()
    .describe('For hold'),
  folder: shortText(1000).optional().describe('For move: where the assets go'),
  term: shortText(2000).optional().describe('For teach'),
  is: z.boolean().optional().describe('For teach. False makes the assets counter-examples'),
  seen: z
    .record(
      z.uuid(),
      decisionSchema.omit({ decision: true }).required({ version: true, review: true }),
    )
    .refine(
      (assets) => Object.keys(assets).length <= MOST_SEEN,
      `expected at most ${MOST_SEEN} assets`,
    )
    .optional()
    .describe(
      'For a decision: only these assets, by their ids, and each only if it is still as it was seen',
    ),
  steps: stepsToRedo,
  target: z.string().optional().describe('For publish. All of them by default'),
  edit: editSchema
    .pick({ set: true, lists: true, remove: true, revert: true, addTags: true, removeTags: true })
    .optional()
    .describe('For edit'),
});
/** `route` is how the caller asked, which a decision records. `folders` makes a move follow a renamed folder. */
export type Action = z.output<typeof actionSchema> & {
  route?: 'api' | 'cli';
  folders?: FolderMove;
  /** That move takes up one that had stopped. */
  isResumed?: boolean;
  /** For a takedown beside a move: the folders to look in, in place of the filter's. */
  looksIn?: string[];
};

/** An approver who has taught a term may have stored embeddings scored again, which starts no run. */
export function roleToStart({ action, steps }: { action: string; steps?: string[] }): Role {
  if (action === 'reprocess' && steps?.length === 1 && steps[0] === 'tag') return 'approver';
  return action in JOB_ROLES ? JOB_ROLES[action as Action['action']] : 'admin';
}

/** Refuses what no asset could take, so that a job does not pass over a million of them for it. */
export function requireComplete(
  { config }: Services,
  { action, reason, folder, folders, steps = [], target, edit, term, seen }: Action,
  { dryRun = false } = {},
): void {
  // A dry run only counts, and can come before anyone has typed these.
  if (!dryRun && action === 'hold' && reason === undefined)
    throw new Refusal('invalid', 'A hold needs a `reason`.');
  if (!dryRun && action === 'move' && (folder ?? folders) === undefined)
    throw new Refusal('invalid', 'A move needs a `folder`.');
  if (seen && action !== 'approve' && action !== 'reject')
    throw new Refusal('invalid', '`seen` goes only with approve and reject.');
  if (action === 'teach' && !(dryRun && term === undefined)) teachableTerm(config, term ?? '');
  if (action === 'publish' && !(target ? config.publish.has(target) : config.publish.size > 0))
    throw new Refusal('not-found', 'The configuration has no such target under `publish`.');
  checkedFields(edit?.set ?? {}, config.hub.uploadForm, config.timeZone);

  const known = stepOrder(config.customSteps).filter(
    (name) => !['fetch', 'approve', 'publish', !config.describe && 'describe'].includes(name),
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

export async function actWithin(
  tx: Tx,
  services: Services,
  id: string,
  action: Action,
): Promise<void> {
  requireComplete(services, action);
  const state = await lockState(tx, id);
  if (state) await actOn(tx, services, state, action, PRIORITY.interactive);
  else if (!(await hurryRemoval(tx, services, id, action))) throw noSuchAsset(id);
}

/** Acts on a locked asset. Throws a `Refusal`, having changed nothing, if the action does not apply to it. */
export async function actOn(
  tx: Tx,
  services: Services,
  state: AssetState,
  asked: Action,
  priority: number,
): Promise<AssetState | void> {
  const { action, comment = null } = asked;
  const { id, deletedAt, retiredAt } = state.asset;
  const isHurried = await hurryRemoval(tx, services, id, asked);
  if (isHurried && (action === 'publish' || (deletedAt ?? retiredAt))) return;
  const change = (event: AssetEvent, from = state): Promise<AssetState> =>
    commit(tx, services, from, event, { priority });

  switch (action) {
    case 'approve':
    case 'reject': {
      const { comment: own, ...seen } = asked.seen?.[id] ?? {};
      const vote = { ...voteBy(tx.caller ?? ADMIN, action), route: asked.route ?? 'api' };
      return change({ type: 'decide', vote: { ...vote, comment: own ?? comment }, seen });
    }
    case 'withdraw':
    case 'reopen':
    case 'resubmit':
      return change({ type: action, comment });
    case 'hold':
      return placeHold(tx, services, id, asked.reason ?? '');
    case 'lift':
      return liftHolds(tx, services, id, comment);
    case 'edit':
      return change({ type: 'edit', edit: { set: {}, revert: [], lists: 'add', ...asked.edit } });
    case 'teach':
      return change({
        type: 'teach',
        term: asked.term ?? '',
        is: asked.is ?? true,
        prefersLive: true,
      });
    case 'move': {
      if (!asked.folders) return change({ type: 'move', folder: folderPath(asked.folder ?? '') });
      const after = await change({ type: 'followFolder', ...checkedMove(asked.folders) });
      await moveFolderOfPath(tx.db, after.asset, folderOf(after.asset.path) ?? '/');
      return after;
    }
    case 'retry': {
      const [before = state] = await withPublications(tx.db, [state]);
      const after = await change({ type: 'retry' }, before);
      if (before.publications.some((each) => each.state === 'failed'))
        await markChanged(tx, services.config, id, { catchUp: true });
      return after;
    }
    case 'reprocess': {
      const after = await change({ type: 'reprocess', steps: asked.steps });
      const newest = newestOf(after);
      const { sha256 } = newest.version;
      if (sha256 && stepOf(newest, 'enrich')?.state === 'pending') await forgetDoubtful(tx, sha256);
      return after;
    }
    case 'publish':
      if (deletedAt) throw deletedAsset(id);
      if (await markChanged(tx, services.config, id, { catchUp: true, only: asked.target })) return;
      throw new Refusal('conflict', 'No target is to have this asset.');
    case 'purge':
      return purge(tx, services, state);
    default:
      return change({ type: action });
  }
}

/** A removal is retried by itself, but `retry` and `publish` make it happen now, also for an asset that is gone. */
async function hurryRemoval(
  tx: Tx,
  { config }: Services,
  id: string,
  { action, target }: Action,
): Promise<boolean> {
  if ((action !== 'retry' && action !== 'publish') || !(await isStillPublic(tx.db, id)))
    return false;
  return markChanged(tx, config, id, { catchUp: true, only: target });
}
