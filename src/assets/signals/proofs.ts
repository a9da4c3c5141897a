import { z } from 'zod';
import { Refusal } from '../../platform/errors.ts';
import { now, type Db } from '../../storage/catalog/catalog.ts';
import type { Version } from '../../storage/catalog/tables.ts';
import type { Caller } from '../access/caller.ts';
import { issue, hashOf, holderOf } from '../access/credentials.ts';
import { noSuchAsset } from '../access/visibility.ts';
import { requireAction } from '../life-cycle/actions.ts';
import { lockState } from '../life-cycle/load.ts';
import { newestOf } from '../records/state.ts';
import { requireExpectedVersion, type ExpectedVersion } from '../records/expected-version.ts';
import type { Services } from '../services.ts';

// A proof lets a signal stand for the approver who asked for it, in one review, once.

const PROOF_LASTS_MS = 7 * 86_400_000;

export const proofSchema = z.object({
  proof: z.string().describe('Goes into the `decide` signal. It is shown only this once'),
  approver: z.string(),
  workflowId: z.string(),
});
export type Proof = z.output<typeof proofSchema>;

function reviewOf({ assetId, arrival, review }: Version): string {
  return `${assetId} ${arrival} ${review}`;
}

export function issueProof(
  { catalog, config }: Services,
  caller: Caller,
  id: string,
  expected: ExpectedVersion,
): Promise<Proof> {
  return catalog.write(async (tx) => {
    const state = await lockState(tx, id);
    if (!state) throw noSuchAsset(id);
    requireAction({ ...state, config, caller, now: now() }, 'move');
    const { version } = newestOf(state);
    requireExpectedVersion(version, expected);
    if (version.status !== 'processing' && version.status !== 'awaiting_approval')
      throw new Refusal('conflict', `It is not up for review: its status is ${version.status}.`);
    const { secret } = await issue(tx.db, 'proof', caller.name, PROOF_LASTS_MS, reviewOf(version));
    return { proof: secret, approver: caller.name, workflowId: version.workflowId };
  });
}

/** The person whose proof this is, with their present rights, if it is for the version's review. */
export async function holderOfProof(
  db: Db,
  proof: string,
  version: Version,
): Promise<Caller | undefined> {
  const isForReview = await db
    .selectFrom('credentials')
    .select('id')
    .where('hash', '=', hashOf(proof))
    .where('label', '=', reviewOf(version))
    .executeTakeFirst();
  return isForReview && holderOf(db, 'proof', proof);
}
