import { factsOf } from '../src/assets/metadata/layers.ts';
import { lookUp } from '../src/processing/lookup/lookup.ts';
import type { StepWork } from './plumbing/run-step.ts';
import { leaveToOthersIfLacking } from './plumbing/worker-services.ts';

/**
 * Runs after `enrich`, so that the query can use the file's embedded metadata. The result may move
 * the asset to another folder.
 */
export const lookup: StepWork = async (services, { record, signal, commit }) => {
  leaveToOthersIfLacking(services, 'lookup');
  const { config } = services;
  const { assetId: id } = record.version;
  const facts = factsOf({ ...record, version: { ...record.version, lookedUp: {} } });
  const found = config.lookup && (await lookUp(config.lookup, { id, ...facts }, signal));

  if (!found) return commit({ skipped: 'for-good', found: { lookedUp: {} } });
  return commit({
    warnings: found.warnings,
    found: found.metadata && { lookedUp: found.metadata },
  });
};
