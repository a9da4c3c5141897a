import { chunks } from '../../platform/chunks.ts';
import { request } from '../api/client.ts';
import { assetUrl, loadByIds, type Asset } from '../assets/asset.ts';
import { untilJobEnds } from '../jobs/until-job-ends.ts';
import { faultsOf } from '../assets/checks.ts';
import { withOwnEdits } from '../assets/edits.ts';
import { outcomeOfApproval } from '../assets/outcomes.ts';
import { countOf } from '../ui/format.ts';

export type Decision = 'approve' | 'reject';

/** The most assets that one job can name. */
const ASSETS_A_JOB = 5000;

type Seen = Pick<Asset, 'version' | 'review'> & { comment: string | null };

/** Waits for an edit that is still being saved, and includes it. A rejection with no comment gives the checks' reasons. */
async function asSeen(asset: Asset, decision: Decision, comment: string): Promise<Seen> {
  const { version, review } = await withOwnEdits(asset);
  const said = comment.trim() || (decision === 'reject' && faultsOf(asset)) || null;
  return { version, review, comment: said };
}

export async function decide(asset: Asset, decision: Decision, comment = ''): Promise<Asset> {
  const seen = await asSeen(asset, decision, comment);
  return request('POST', `${assetUrl(asset)}/decision`, { decision, ...seen });
}

interface Decided {
  decided: Asset[];
  /** The decided assets as they are now, in the same order. */
  replies: Asset[];
  refused: { asset: Asset; problem: string }[];
}

/**
 * Decides by a job, which goes on if the page is closed. The job names each version that was shown, so
 * assets and versions that arrive later are not affected.
 */
export async function decideAll(
  assets: Asset[],
  decision: Decision,
  commentOn: (asset: Asset) => string,
): Promise<Decided> {
  const jobs = await Promise.all(
    [...chunks(assets, ASSETS_A_JOB)].map(async (some) => {
      const seen: Record<string, Seen> = {};
      for (const asset of some) seen[asset.id] = await asSeen(asset, decision, commentOn(asset));
      return untilJobEnds(
        await request('POST', '/api/jobs', { action: decision, filter: {}, seen }),
      );
    }),
  );
  const reasons = new Map(
    jobs.flatMap(({ passedOverAssets }) => passedOverAssets.map(({ id, reason }) => [id, reason])),
  );
  // A job lists only the first that it passed over. For the rest, the assets' own decisions tell.
  const isListWhole =
    jobs.reduce((sum, { changed }) => sum + changed, reasons.size) === assets.length;
  const latest = await loadByIds(assets.map(({ id }) => id));

  const result: Decided = { decided: [], replies: [], refused: [] };
  for (const asset of assets) {
    const reply = latest.get(asset.id);
    const added = reply?.decisions.slice(asset.decisions.length) ?? [];
    const isDecided = isListWhole || added.some((each) => each.decision === decision);
    if (reply && isDecided && !reasons.has(asset.id)) {
      result.decided.push(asset);
      result.replies.push(reply);
    } else {
      const unlisted = reply
        ? (jobs.find(({ error }) => error)?.error ?? 'It was not decided. Look at it again.')
        : 'It has been deleted or moved away.';
      result.refused.push({ asset, problem: reasons.get(asset.id) ?? unlisted });
    }
  }
  return result;
}

export function outcomeOfDecisions(decision: Decision, replies: Asset[]): string {
  const subject = countOf(replies.length, 'asset');
  return decision === 'approve' ? outcomeOfApproval(subject, replies) : `You rejected ${subject}.`;
}
