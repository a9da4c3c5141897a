import { findOriginal } from '../src/assets/duplicates.ts';
import { now } from '../src/catalog/catalog.ts';
import { updateVersion } from '../src/catalog/records.ts';
import { VERSION } from '../src/installation.ts';
import { factsOf, merge } from '../src/metadata/layers.ts';
import { describeVersion } from '../src/pipeline/description.ts';
import { applyBusinessRules } from '../src/rules/business-rules.ts';
import type { StepWork } from './run-step.ts';

export const enrich: StepWork = (bench, { record, signal, commit }) =>
  bench.blobs.staging(async (stage) => {
    const { asset, version } = record;
    const { renditions, businessRules } = bench.config;
    const type = version.type ?? 'application/octet-stream';
    const described = await describeVersion(bench, version, { type, renditions, signal }, stage);

    const { width, height, embedded, properties, text, warnings } = described.description;
    const facts = factsOf({ asset, version: { ...version, embedded, derived: properties } });
    const derived = merge([
      properties,
      applyBusinessRules(businessRules, facts),
      { processedAt: now(), processingVersion: VERSION },
    ]);

    return commit(async (tx, current) => {
      await described.keep(tx);
      const duplicateOf = await findOriginal(tx.db, version);
      await updateVersion(tx, current, { width, height, embedded, derived, text, duplicateOf });
      return { warnings };
    });
  });
