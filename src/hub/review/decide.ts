import { request } from '../api/client.ts';
import { assetUrl, type Asset } from '../assets/asset.ts';
import { withOwnEdits } from '../assets/edits.ts';

export type Decision = 'approve' | 'reject';

/** Waits for an edit that is still being saved, and includes it. */
export async function decide(asset: Asset, decision: Decision, comment = ''): Promise<Asset> {
  const { version, review } = await withOwnEdits(asset);
  const body = { decision, comment: comment.trim() || null, version, review };
  return request('POST', `${assetUrl(asset)}/decision`, body);
}
