import { changeAsset } from '../../src/assets/life-cycle/commit.ts';
import { lockState } from '../../src/assets/life-cycle/load.ts';
import { newestOf } from '../../src/assets/records/state.ts';

/** Commits one event. `services` may have a catalog that acts as someone, or another configuration. */
export function happen(services, id, event) {
  return services.catalog.write((tx) => changeAsset(tx, services, id, event));
}

export function withConfig(services, changes) {
  return { ...services, config: { ...services.config, ...changes } };
}

/** Finishes a step of an asset's newest version, with what a worker would have found. */
export function finish(services, id, step, result = {}) {
  return services.catalog.write(async (tx) => {
    const { arrival } = (await lockState(tx, id)).asset;
    return changeAsset(tx, services, id, { type: 'finishStep', arrival, step, result });
  });
}

/** Takes a text file through the steps that it has left, to the end of its `approve` step. */
export async function reachReview(services, id) {
  const found = { type: 'text/plain', derived: { processedAt: '2030-01-01T00:00:00.000Z' } };
  const { steps } = newestOf(await happen(services, id, { type: 'passTime' }));
  for (const name of ['fetch', 'move', 'enrich', 'tag', 'mapTaxonomy']) {
    if (steps.some((step) => step.name === name && step.state !== 'done'))
      await finish(services, id, name, { found });
  }
  return happen(services, id, { type: 'reachReview' });
}
