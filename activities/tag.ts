import { tagVersion } from '../src/assets/runs/tagging.ts';
import type { StepWork } from './plumbing/run-step.ts';

/** Shows the preview to the tagging model, unless that has seen it before, and scores what it sees. */
export const tag: StepWork = tagVersion;
