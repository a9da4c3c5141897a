import type { z } from 'zod';
import type { AssetView } from '../../assets/views/asset-schema.ts';
import type { Metadata } from '../../platform/metadata.ts';
import type { moduleReplySchema } from './reply.ts';

/** The asset as the API describes it, without what concerns only a signed-in person. */
export type StepAsset = Omit<
  AssetView,
  'may' | 'actions' | 'editNeedsReview' | 'editVoids' | 'holds' | 'workflowUrl'
>;

export interface StepInput {
  asset: StepAsset;
  /** Paths of copies that the step may change. There is no preview before `enrich`, or for some types. */
  files: { original: string; preview: string | null };
  /** The step's `options` in the configuration. */
  options: Metadata;
  /** A folder for the step's own files. It is removed afterwards. */
  scratch: string;
}

export type StepResult = z.input<typeof moduleReplySchema>;

export type Step = (input: StepInput) => StepResult | void | Promise<StepResult | void>;

/** Declares a custom step. Make the result the default export of the step's module. */
export function defineStep(step: Step): Step {
  return step;
}
