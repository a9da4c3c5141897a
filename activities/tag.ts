import { buffer } from 'node:stream/consumers';
import { findRendition } from '../src/assets/records/records.ts';
import { storeEmbedding } from '../src/assets/search/pictures/embeddings.ts';
import { ModelUnavailableError, type Tagging } from '../src/processing/tagging/tagger.ts';
import { findResult, recipeOf, saveResult } from '../src/storage/catalog/results.ts';
import type { StepWork } from './plumbing/run-step.ts';

export const tag: StepWork = async ({ blobs, catalog, tagger }, { record, signal, commit }) => {
  const preview = await findRendition(catalog.db, record.version, 'preview');
  if (!tagger || !preview) return commit({ skipped: 'for-good' });

  try {
    const { model, recipe } = await tagger.ready(signal);
    const key = { sha256: preview.sha256, recipe: recipeOf('tagging', recipe) };
    const result =
      (await findResult<Tagging>(catalog.db, key)) ??
      (await tagger.tag(await buffer(await blobs.read(preview.sha256)), signal));

    return await commit(async (tx, current) => {
      await saveResult(tx, key, result);
      await storeEmbedding(tx, current, result);
      const { tags, description } = result;
      return { found: { tags, tagging: { model, ...(description && { description }), ...key } } };
    });
  } catch (error) {
    if (!(error instanceof ModelUnavailableError)) throw error;
    const warnings = ['Not tagged yet. It will be tagged as soon as the tagging model is ready.'];
    return commit({ skipped: 'for-now', warnings });
  }
};
