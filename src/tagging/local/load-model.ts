import { createHash } from 'node:crypto';
import { Taxonomy, type TermDefinition } from '../../taxonomy/taxonomy.ts';
import type { Tag, Tagging } from '../tagger.ts';
import { classifier } from './classifier.ts';
import { clip } from './clip.ts';
import { detector } from './detector.ts';
import type { ModelKind, Score } from './model-kind.ts';
import { ModelSource, type SourceOptions } from './model-source.ts';
import { loadProcessor, toPixels } from './pixels.ts';

const KINDS: ModelKind[] = [clip, detector, classifier];

/** Raise this when a change to the code changes the tags that a picture gets. */
const SCORING_VERSION = 1;

export interface LoadRequest extends SourceOptions {
  terms: readonly TermDefinition[];
  maxTags: number;
  minConfidence: number;
}

export interface LoadedModel {
  recipe: string;
  tag(picture: Buffer): Promise<Tagging>;
}

export async function loadModel(
  request: LoadRequest,
  report: (progress: string) => void,
): Promise<LoadedModel> {
  const source = new ModelSource(request, report);
  try {
    return await loadFrom(source, request);
  } catch (error) {
    throw await source.explain(error);
  }
}

async function loadFrom(
  source: ModelSource,
  { terms, maxTags, minConfidence }: LoadRequest,
): Promise<LoadedModel> {
  const config = await source.config();
  const kind = KINDS.find((candidate) => candidate.accepts(config));
  if (!kind) {
    const found = config.architectures?.[0] ?? config.model_type;
    throw new Error(
      `it is a ${found}, not a CLIP model, an image classifier or an object detector`,
    );
  }
  const processor = await loadProcessor(source);
  const scorer = await kind.load(source, config, new Taxonomy(terms));

  const model = await source.fingerprint();
  const ingredients = [SCORING_VERSION, model, scorer.vocabulary, maxTags, minConfidence];
  return {
    recipe: createHash('sha256').update(JSON.stringify(ingredients)).digest('hex').slice(0, 32),
    async tag(picture) {
      const { scores, embedding } = await scorer.score(await toPixels(picture, processor));
      return { tags: strongestTags(scores, { maxTags, minConfidence }), embedding };
    },
  };
}

export function strongestTags(
  scores: Score[],
  { maxTags, minConfidence }: Pick<LoadRequest, 'maxTags' | 'minConfidence'>,
): Tag[] {
  return scores
    .filter(({ confidence }) => confidence >= minConfidence)
    .sort((one, other) => other.confidence - one.confidence)
    .slice(0, maxTags)
    .map((score) => ({ ...score, confidence: rounded(score.confidence), source: 'model' }));
}

function rounded(confidence: number): number {
  return Math.round(confidence * 1000) / 1000;
}
