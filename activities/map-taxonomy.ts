import type { StepWork } from './plumbing/run-step.ts';

/** Terms follow from the tags and the metadata by the rules alone, so finishing the step is what maps them. */
export const mapTaxonomy: StepWork = (_, { commit }) => commit({});
