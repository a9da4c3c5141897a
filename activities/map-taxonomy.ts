import type { RunStatus } from '../workflows/contract.ts';
import type { SqlStep } from './plumbing/run-sql-step.ts';

/** Terms follow from the tags and the metadata by the rules alone, so finishing the step is what maps them. */
export const mapTaxonomy: SqlStep<RunStatus> = (_services, _run, attempt) => attempt.commit({});
