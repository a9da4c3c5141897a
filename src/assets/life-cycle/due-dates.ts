import { now } from '../../storage/catalog/catalog.ts';
import { commit } from './commit.ts';
import { lockStates } from './load.ts';
import type { Services } from '../services.ts';

const PAGE = 200;

/** Acts on embargoes that have lifted and assets that have expired. Readers check the dates too. */
export async function applyDueReleaseDates(services: Services): Promise<'more' | void> {
  const { catalog } = services;
  const due = await catalog.db
    .selectFrom('snapshots')
    .select('assetId')
    .where('changesAt', '<=', now())
    .limit(PAGE)
    .execute();
  if (due.length === 0) return;
  const passTime = (ids: string[]): Promise<void> =>
    catalog.write(async (tx) => {
      for (const state of await lockStates(tx, ids))
        await commit(tx, services, state, { type: 'passTime' });
    });

  const ids = due.map(({ assetId }) => assetId);
  await passTime(ids).catch(async (error: unknown) => {
    // One asset that cannot be changed must not hold up the others. It stays due, and fails alone next time.
    let failures = 0;
    for (const id of ids) await passTime([id]).catch(() => failures++);
    if (failures === ids.length) throw error;
  });
  return 'more';
}
