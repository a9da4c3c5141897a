import { buffer } from 'node:stream/consumers';
import type { RunStatus } from '../../../workflows/contract.ts';
import { LocalTagger } from '../../processing/tagging/local/local-tagger.ts';
import {
  ModelUnavailableError,
  type Tagger,
  type Tagging,
} from '../../processing/tagging/tagger.ts';
import { toBytes, unit } from '../../processing/tagging/vectors.ts';
import { findResult, recipeOf, saveResult } from '../../storage/catalog/results.ts';
import { findRendition } from '../records/records.ts';
import { embeddingOfPreview, storeEmbedding } from '../search/pictures/embeddings.ts';
import type { Services } from '../services.ts';
import { outdateLessonsOf } from '../teaching/examples.ts';
import type { Learner } from '../teaching/learner.ts';
import { measureTitle } from '../checks/measure-title.ts';
import { marksOf, scoreOne } from '../teaching/score-stored.ts';
import type { StepContext } from './attempt.ts';

type Taggers = Services & { tagger: Tagger | undefined; learner: Learner };

export async function tagVersion(services: Taggers, context: StepContext): Promise<RunStatus> {
  const { tagger, catalog } = services;
  const preview = await findRendition(catalog.db, context.record.version, 'preview');
  if (!tagger || !preview) return context.commit({ skipped: 'for-good' });
  try {
    return await (tagger instanceof LocalTagger
      ? embedAndScore(services, tagger, context, preview.sha256)
      : askService(services, tagger, context, preview.sha256));
  } catch (error) {
    if (!(error instanceof ModelUnavailableError)) throw error;
    const warnings = ['Not tagged yet. It will be tagged as soon as the tagging model is ready.'];
    return context.commit({ skipped: 'for-now', warnings });
  }
}

async function embedAndScore(
  { blobs, catalog: { db }, config, learner }: Taggers,
  tagger: LocalTagger,
  { record, signal, commit }: StepContext,
  sha256: string,
): Promise<RunStatus> {
  const { asset, version } = record;
  const { model: name, recipe: model } = await tagger.ready(signal);
  const vector =
    (await embeddingOfPreview(db, version, sha256, model)) ??
    toBytes(await tagger.embed(await buffer(await blobs.read(sha256)), signal));

  await learner.learn(model);
  const key = { assetSeq: asset.seq, arrival: version.arrival };
  const marks = (await marksOf(db, [asset.seq]))(key);
  const [score, lessons] = [await tagger.scorer(signal), await learner.lessons(model)];
  // It scores the stored form, so that scoring again gives the same.
  const picture = unit(vector);
  const { tags, quality } = scoreOne({ model, score, lessons }, picture, marks);
  const { titleMatch, result } = await measureTitle(db, config, tagger, record, picture);
  return commit(async (tx) => {
    if (result) await saveResult(tx, ...result);
    if (await storeEmbedding(tx, { ...key, model }, vector))
      await outdateLessonsOf(tx.db, asset.seq);
    // The alt text of an outside tagger outlasts the change to a local one.
    const described = version.tagging?.description;
    const tagging = { model: name, sha256, recipe: model };
    return { quality, found: { tags, titleMatch, tagging, ...(described && { described }) } };
  });
}

async function askService(
  { blobs, catalog }: Taggers,
  tagger: Tagger,
  { signal, commit }: StepContext,
  sha256: string,
): Promise<RunStatus> {
  const { model, recipe } = await tagger.ready(signal);
  const key = { sha256, recipe: recipeOf('tagging', recipe) };
  const result =
    (await findResult<Tagging>(catalog.db, key)) ??
    (await tagger.tag(await buffer(await blobs.read(sha256)), signal));
  return commit(async (tx) => {
    await saveResult(tx, key, result);
    const { tags, description } = result;
    return { found: { tags, tagging: { model, ...(description && { description }), ...key } } };
  });
}
