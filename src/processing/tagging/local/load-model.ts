import { createHash } from 'node:crypto';
import sharp from 'sharp';
import { Taxonomy, type TermDefinition } from '../../taxonomy/taxonomy.ts';
import type { PictureQuery, Tag, Tagging } from '../tagger.ts';
import type { SourceOptions } from './model-source.ts';
import { openModel } from './open-model.ts';
import type { Report } from './progress.ts';
import { queryEmbedder } from './query-embedder.ts';
import { termScorer, type Score } from './zero-shot.ts';

/** Raise this when a change to the code changes the tags that a picture gets. */
const SCORING_VERSION = 2;

export interface LoadRequest extends SourceOptions {
  terms: readonly TermDefinition[];
  maxTags: number;
  minConfidence: number;
}

export interface LoadedModel {
  recipe: string;
  tag(picture: Buffer): Promise<Tagging>;
}

export type EmbedQuery = (text: string) => Promise<PictureQuery>;

/** Loads what a worker needs to tag pictures. */
export async function loadModel(request: LoadRequest, report: Report): Promise<LoadedModel> {
  const { terms, maxTags, minConfidence } = request;
  const model = await openModel(request, report);
  const scorer = await termScorer(new Taxonomy(terms), model);
  // Open the tower now, so that a failure is the model's status and not an asset's.
  const blank = sharp({ create: { width: 1, height: 1, channels: 3, background: 'white' } });
  await model.embedPicture(await blank.png().toBuffer());

  const ingredients = [SCORING_VERSION, model.id, scorer.vocabulary, maxTags, minConfidence];
  return {
    recipe: createHash('sha256').update(JSON.stringify(ingredients)).digest('hex').slice(0, 32),
    async tag(picture) {
      const embedding = await model.embedPicture(picture);
      return {
        tags: strongestTags(scorer.scoresFor(embedding), { maxTags, minConfidence }),
        embedding: Array.from(embedding, (value) => rounded(value, 4)),
        embeddedBy: model.id,
      };
    },
  };
}

/** Loads what a server needs to search by a text: the text tower alone. */
export async function loadTextTower(options: SourceOptions, report: Report): Promise<EmbedQuery> {
  const model = await openModel(options, report);
  // Open the tower now, so that a failure is the model's status and not a search's.
  await model.embedTexts([]);
  return queryEmbedder(model);
}

function strongestTags(
  scores: Score[],
  { maxTags, minConfidence }: Pick<LoadRequest, 'maxTags' | 'minConfidence'>,
): Tag[] {
  return scores
    .filter(({ confidence }) => confidence >= minConfidence)
    .sort((one, other) => other.confidence - one.confidence)
    .slice(0, maxTags)
    .map((score) => ({ ...score, confidence: rounded(score.confidence, 3), source: 'model' }));
}

function rounded(value: number, places: number): number {
  return Number(value.toFixed(places));
}
