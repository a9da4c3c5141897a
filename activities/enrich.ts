import { enrichVersion } from '../src/assets/runs/enrichment.ts';
import type { RunStatus, Skipped } from '../workflows/contract.ts';
import type { StepWork } from './plumbing/run-step.ts';

/** Reads the file's metadata and its sidecar, makes its renditions, and looks for a copy of it. */
export const enrich: StepWork<RunStatus | Skipped> = enrichVersion;
