import { contentOf } from '../src/assets/records/records.ts';
import { needsTranscoding } from '../src/assets/steps/step-options.ts';
import { detectType } from '../src/processing/media/detect-type.ts';
import type { RunStatus, Added } from '../workflows/contract.ts';
import type { StepWork } from './plumbing/run-step.ts';

/** Finds the file's type, which its path ends in. The filing rules then choose the folder. */
export const move: StepWork<RunStatus | Added> = async ({ blobs, config }, { record, commit }) => {
  const { version } = record;
  const { type, extensions } = await blobs.withFile(contentOf(version), (file) =>
    detectType(file, version.name),
  );
  const status = await commit({ found: { type }, extensions });
  return status === 'processing' && needsTranscoding(config, type)
    ? { added: 'transcode' }
    : status;
};
