import pLimit from 'p-limit';
import { request } from '../api/client.ts';
import { assetUrl, type Asset } from '../assets/asset.ts';
import { faultsOf } from '../assets/checks.ts';
import { withOwnEdits } from '../assets/edits.ts';
import { outcomeOfApproval } from '../assets/outcomes.ts';
import { countOf } from '../ui/format.ts';

export type Decision = 'approve' | 'reject';

/** Long enough that both clicks of a double click fall on one asset. */
export const PAUSE_AFTER_DECISION_MS = 500;

/** Waits for an edit that is still being saved, and includes it. A rejection with no comment gives the checks' reasons. */
export async function decide(asset: Asset, decision: Decision, comment = ''): Promise<Asset> {
  const { version, review } = await withOwnEdits(asset);
  const said = comment.trim() || (decision === 'reject' && faultsOf(asset)) || null;
  const body = { decision, comment: said, version, review };
  return request('POST', `${assetUrl(asset)}/decision`, body);
}

interface Decided {
  decided: Asset[];
  /** The decided assets as they are now, in the same order. */
  replies: Asset[];
  refused: { asset: Asset; problem: string }[];
}

/**
 * Sends a separate decision for each asset, for the version that was shown. Assets and versions that
 * arrive later are not affected, which a job could not promise.
 */
export async function decideEach(
  assets: Asset[],
  decision: Decision,
  commentOn: (asset: Asset) => string,
): Promise<Decided> {
  const result: Decided = { decided: [], replies: [], refused: [] };
  await pLimit(4).map(assets, async (asset) => {
    try {
      const reply = await decide(asset, decision, commentOn(asset));
      result.replies.push(reply);
      result.decided.push(asset);
    } catch (error) {
      result.refused.push({ asset, problem: (error as Error).message });
    }
  });
  return result;
}

export function outcomeOfDecisions(decision: Decision, replies: Asset[]): string {
  const subject = countOf(replies.length, 'asset');
  return decision === 'approve' ? outcomeOfApproval(subject, replies) : `You rejected ${subject}.`;
}
