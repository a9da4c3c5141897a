import { isDeepStrictEqual } from 'node:util';
import { updateVersion, type VersionRecord } from '../src/catalog/records.ts';
import type { Config } from '../src/config/schema.ts';
import { chooseFolder } from '../src/filing/filing-rules.ts';
import { candidatePaths } from '../src/filing/names.ts';
import { movePath } from '../src/filing/paths.ts';
import { lookUp } from '../src/lookup/lookup.ts';
import { factsOf, statedFactsOf } from '../src/metadata/layers.ts';
import { renditionsFor } from '../src/pipeline/renditions.ts';
import { applyBusinessRules } from '../src/rules/business-rules.ts';
import type { StepWork } from './run-step.ts';

/** Comes after `enrich`, so that it can ask by what is in the file. Its answer may refile the asset. */
export const lookup: StepWork = async ({ config }, { record, signal, commit }) => {
  const { assetId: id, name } = record.version;
  const facts = factsOf({ ...record, version: { ...record.version, lookedUp: {} } });
  const found = config.lookup && (await lookUp(config.lookup, { id, ...facts }, signal));

  return commit(async (tx, current) => {
    const before = enrichmentRules(config, current);
    await updateVersion(tx, current, { lookedUp: found?.metadata ?? {} });
    const folder = chooseFolder(config.filing, statedFactsOf(current));
    const extension = /\.((?:tar\.)?[^.]+)$/.exec(current.asset.path ?? '')?.slice(1) ?? [];
    await movePath(tx, current.asset, candidatePaths(folder, name, extension, id));
    return {
      skipped: found ? undefined : 'for-good',
      warnings: found?.warnings,
      redo: isDeepStrictEqual(before, enrichmentRules(config, current)) ? undefined : ['enrich'],
    };
  });
};

/** What the configuration asks of `enrich` for a version. */
function enrichmentRules(config: Config, record: VersionRecord): unknown {
  return [
    renditionsFor(config.renditions, statedFactsOf(record)),
    applyBusinessRules(config.businessRules, factsOf(record)),
  ];
}
