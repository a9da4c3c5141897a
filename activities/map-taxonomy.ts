import { updateVersion } from '../src/catalog/records.ts';
import { metadataOf } from '../src/metadata/layers.ts';
import { mapTerms } from '../src/taxonomy/map-terms.ts';
import type { StepWork } from './run-step.ts';

export const mapTaxonomy: StepWork = ({ config, taxonomy }, { record, commit }) => {
  const evidence = { tags: record.version.tags, metadata: metadataOf(record) };
  const { terms, unmappedTags } = mapTerms(taxonomy, evidence, config.mapping);
  return commit((tx, current) => updateVersion(tx, current, { terms, unmappedTags }));
};
