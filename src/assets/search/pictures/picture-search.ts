import { z } from 'zod';
import { Refusal, UnreachableError } from '../../../platform/errors.ts';
import { installedFile } from '../../../platform/installation.ts';
import { ProcessPool } from '../../../platform/isolation/process-pool.ts';
import { shortText } from '../../../platform/validation.ts';
import { cannotSearchByText, QueryModel } from '../../../processing/tagging/local/query-model.ts';
import { ModelUnavailableError, type PictureQuery } from '../../../processing/tagging/tagger.ts';
import { unit, vectorOf } from '../../../processing/tagging/vectors.ts';
import type { Caller } from '../../access/caller.ts';
import { requireVisible } from '../../access/visibility.ts';
import type { Services } from '../../services.ts';
import type { Filter } from '../filter.ts';
import { findEmbedding } from './embeddings.ts';
import type { Ranking, RankRequest } from './rank.ts';
import type { RankingService } from './ranking-process.ts';

/**
 * Unrelated photos have a cosine similarity of about 0.5, and one pair in a hundred reaches `good`.
 */
const SIMILAR_PICTURES = { good: 0.72, weak: 0.6 };

/** Enough to load a model that is on this machine, but not to download one. */
const MODEL_WAIT_MS = 20_000;
const RANKING_TIMEOUT_MS = 120_000;

export const pictureSearchSchema = z.object({
  looksLike: shortText(500)
    .optional()
    .describe('What the picture shows. The best match comes first'),
  similarTo: shortText(200)
    .optional()
    .describe("An asset's id. The most similar picture comes first"),
});
export type PictureCriteria = z.output<typeof pictureSearchSchema>;

/**
 * Finds assets by what their pictures show. Its child processes start when they are first needed.
 */
export class PictureSearch {
  readonly #services: Services;
  readonly #queryModel: QueryModel | undefined;
  readonly #pool = new ProcessPool<RankingService>({
    script: installedFile('dist/src/assets/search/pictures/ranking-process.js'),
    size: 1,
  });

  constructor(services: Services) {
    const { tagging } = services.config;
    this.#services = services;
    this.#queryModel =
      tagging.type === 'local'
        ? new QueryModel({ ...tagging, waitForModel: MODEL_WAIT_MS }, services.log)
        : undefined;
  }

  /** Returns undefined if there are no picture criteria, as in an ordinary search. */
  async find(
    { looksLike, similarTo }: PictureCriteria,
    filter: Filter,
    caller: Caller,
  ): Promise<Ranking | undefined> {
    if (looksLike && similarTo)
      throw new Refusal('invalid', 'Give either looksLike or similarTo, not both.');
    if (looksLike) return this.rank({ query: await this.embed(looksLike), filter, caller });
    if (!similarTo) return undefined;

    const { db } = this.#services.catalog;
    const { asset, only } = await requireVisible(db, caller, similarTo);
    const embedding = await findEmbedding(db, asset.seq, (only ?? asset).arrival);
    if (!embedding) return { matches: [], isCapped: false };
    const query = {
      model: embedding.model,
      vector: unit(vectorOf(embedding.vector)),
      ...SIMILAR_PICTURES,
    };
    return this.rank({ query, filter, caller, except: [asset.seq] });
  }

  rank(request: RankRequest): Promise<Ranking> {
    const { settings } = this.#services;
    return this.#pool.call('rank', { settings, request }, { timeoutMs: RANKING_TIMEOUT_MS });
  }

  async close(): Promise<void> {
    await Promise.all([this.#pool.close(), this.#queryModel?.close()]);
  }

  async embed(text: string): Promise<PictureQuery> {
    if (!this.#queryModel) throw cannotSearchByText();
    try {
      return await this.#queryModel.embed(text);
    } catch (error) {
      if (!(error instanceof ModelUnavailableError)) throw error;
      // The cause is only logged, because it may contain addresses and paths that not every role
      // may see.
      const state = this.#queryModel.status.progress ?? 'not available';
      throw new UnreachableError(
        `Pictures cannot be searched at the moment, because the tagging model is ${state}.`,
      );
    }
  }
}
