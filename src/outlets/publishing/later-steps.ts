import { commit } from '../../assets/life-cycle/commit.ts';
import { lockState } from '../../assets/life-cycle/load.ts';
import { publishStepOf } from '../../assets/release/publish-step.ts';
import { builtInBefore } from '../../assets/steps/custom-steps.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import type { Services } from '../services.ts';

// A custom step that follows publishing may wait for months, as under an embargo. It is deferred, so
// that no run stays open meanwhile.

export async function isPublished(db: Db, assetId: string): Promise<boolean> {
  const rows = await db
    .selectFrom('publications')
    .selectAll()
    .where('assetId', '=', assetId)
    .execute();
  return publishStepOf(rows, true).state === 'done';
}

export async function resumeLaterSteps(services: Services, assetId: string): Promise<void> {
  const { customSteps } = services.config;
  const steps = [...customSteps.keys()].filter(
    (name) => builtInBefore(customSteps, name) === 'publish',
  );
  if (steps.length === 0) return;
  await services.catalog.write(async (tx) => {
    const state = await lockState(tx, assetId);
    if (state && (await isPublished(tx.db, assetId)))
      await commit(tx, services, state, { type: 'resumeSteps', steps });
  });
}
