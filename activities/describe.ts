import { buffer } from 'node:stream/consumers';
import type { StepResult } from '../src/assets/life-cycle/events/steps.ts';
import { isAltTextStated, metadataOf } from '../src/assets/metadata/layers.ts';
import { findRendition, stepOf, type VersionRecord } from '../src/assets/records/records.ts';
import { countFailure } from '../src/assets/runs/retry-budget.ts';
import { messageOf, UnreachableError } from '../src/platform/errors.ts';
import { fieldValue } from '../src/platform/metadata.ts';
import type { Hints } from '../src/processing/tagging/remote/describer.ts';
import { ModelUnavailableError } from '../src/processing/tagging/tagger.ts';
import { findResult, recipeOf, saveResult } from '../src/storage/catalog/results.ts';
import type { StepWork } from './plumbing/run-step.ts';

/** A picture that brings the endpoint down every time must not pause it for others for ever. */
const MOST_ATTEMPTS = 25;

const LATER: StepResult = {
  skipped: 'for-now',
  warnings: ['No alt text yet. It will be written as soon as the describing model answers.'],
};

/** An asset is usable without alt text, so nothing that the endpoint does can fail this step. */
export const describe: StepWork = async (services, { record, signal, commit }) => {
  const { blobs, catalog, config, describer, log } = services;
  const preview = await findRendition(catalog.db, record.version, 'preview');
  if (!preview || isAltTextStated(record)) return commit({ skipped: 'for-good' });
  if (!describer) return commit(without('the worker has no `describe` setting'));

  const hints = hintsOf(record);
  const key = {
    sha256: preview.sha256,
    recipe: recipeOf('describing', describer.ingredientsFor(hints)),
  };
  const cached = await findResult<{ described: string }>(catalog.db, key);
  if (cached) return commit({ found: cached });

  const picture = await buffer(await blobs.read(preview.sha256));
  let described: string | undefined;
  try {
    described = await describer.describe(picture, hints, signal);
  } catch (error) {
    const step = stepOf(record, 'describe');
    if (signal.aborted || !step) throw error;
    if (countFailure(step, error, config.steps.describe, Date.now()).retryInMs && !isPause(error))
      throw error;
    // The cause may name an address, which not every role may see.
    log.warn({ asset: record.asset.id, step: step.name }, messageOf(error));
    if (isPause(error)) return commit(LATER);
    if (!(error instanceof UnreachableError) || step.attempts >= MOST_ATTEMPTS)
      return commit(without("the describing model failed on this picture. See the worker's log"));
    describer.pause(error);
    return commit(LATER);
  }

  if (!described) return commit(without('the describing model declined this picture'));
  const found = { described };
  return commit((tx) => saveResult(tx, key, found).then(() => ({ found })));
};

function isPause(error: unknown): boolean {
  return error instanceof ModelUnavailableError;
}

function hintsOf(record: VersionRecord): Hints {
  const title = fieldValue(metadataOf(record), 'title');
  return { title: typeof title === 'string' ? title : undefined, terms: record.version.terms };
}

function without(cause: string): StepResult {
  return { skipped: 'for-good', warnings: [`No alt text was written, because ${cause}.`] };
}
