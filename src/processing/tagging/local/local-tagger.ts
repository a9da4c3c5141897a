import { availableParallelism, totalmem } from 'node:os';
import path from 'node:path';
import type { Logger } from '../../../platform/log.ts';
import { blankJpeg } from '../small-jpeg.ts';
import { nameScorer, type NameScorer, type Vocabulary } from '../scoring/by-name.ts';
import { chooseTags, type Teaching } from '../scoring/choose-tags.ts';
import type { ModelStatus, Tag, Tagger, TaggerIdentity, Tagging } from '../tagger.ts';
import type { LocalConfig } from './config.ts';
import { LOAD_TIMEOUT_MS, LocalModel, type Loader } from './local-model.ts';
import type { Model } from './open-model.ts';

type Loaded = Pick<Model, 'id' | 'calibration'>;

const LEAST_MEMORY_FOR_TWO = 3 * 2 ** 30;

export type Scorer = (picture: Float32Array, teaching: Teaching) => Tag[];

/**
 * Tags pictures with a model on this machine. Seeing a picture is the slow part, and gives its embedding. Scoring
 * that is quick, and can be done again whenever the terms or their examples change.
 */
export class LocalTagger implements Tagger {
  readonly #config: LocalConfig;
  readonly #vocabulary: Vocabulary;
  readonly #model: LocalModel<Loaded>;
  /**
   * A second copy, which starts when two pictures first come at once. Two pictures on half the threads each take an
   * eighth less CPU than one after the other on all of them.
   */
  readonly #spare: LocalModel<Loaded> | undefined;
  #isSeeing = false;
  #names: { key: string; scorer: Promise<NameScorer> } | undefined;

  /** `vocabulary` is read at each use, so it may change. */
  constructor(config: LocalConfig, vocabulary: Vocabulary, log: Logger) {
    this.#config = config;
    this.#vocabulary = vocabulary;
    const threads = config.threads ?? availableParallelism();
    const memory = Math.min(process.constrainedMemory() || Infinity, totalmem());
    const hasSpare = threads > 1 && memory >= LEAST_MEMORY_FOR_TWO;
    const pictureThreads = hasSpare ? Math.ceil(threads / 2) : threads;
    const loadForPictures: Loader<Loaded> = async (pool, source, options) => {
      const loaded = await pool.call('load', { ...source, pictureThreads }, options);
      // Open the tower now, so that a failure is the model's status and not an asset's.
      await pool.call('embedPicture', await blankJpeg(), options);
      return loaded;
    };
    if (hasSpare) this.#spare = new LocalModel(config, log, loadForPictures);
    this.#model = new LocalModel(config, log, async (pool, source, options) => {
      const loaded = await loadForPictures(pool, source, options);
      // A large taxonomy takes minutes to embed the first time, which counts as loading.
      await this.#namesBy(
        loaded,
        async (phrases) => (await pool.call('embedPhrases', phrases, options)) ?? [],
      );
      return loaded;
    });
  }

  get status(): ModelStatus {
    return this.#model.status;
  }

  async ready(signal?: AbortSignal): Promise<TaggerIdentity> {
    const { model } = this.#config;
    const name = path.isAbsolute(model) ? path.basename(model) : model;
    return { model: name, recipe: (await this.#model.ready(signal)).id };
  }

  async embed(picture: Buffer, signal?: AbortSignal): Promise<Float32Array> {
    const embedBy = (model: LocalModel<Loaded>): Promise<Float32Array> =>
      model.use((pool, options) => pool.call('embedPicture', picture, options), signal);
    await this.#model.ready(signal);
    if (this.#isSeeing) {
      // Until the spare is ready, or if it fails, pictures take turns.
      this.#spare?.ready().catch(() => {});
      if (this.#spare?.status.state !== 'ready') return embedBy(this.#model);
      return embedBy(this.#spare).catch(() => embedBy(this.#model));
    }
    this.#isSeeing = true;
    return embedBy(this.#model).finally(() => (this.#isSeeing = false));
  }

  async scorer(signal?: AbortSignal): Promise<Scorer> {
    const names = await this.#currentNames(signal);
    return (picture, teaching) => chooseTags(names, picture, teaching, this.#config);
  }

  embedText(text: string): Promise<Float32Array> {
    return this.#model.use((pool, options) => pool.call('embedText', text, options));
  }

  /** What a text's similarity to a picture is judged against. */
  async yardstick(): Promise<{ calibration: Model['calibration']; background: Float32Array[] }> {
    const { calibration } = await this.#model.ready();
    return { calibration, background: (await this.#currentNames()).background };
  }

  /** Goes by the terms' names alone. */
  async tag(picture: Buffer, signal?: AbortSignal): Promise<Tagging> {
    const score = await this.scorer(signal);
    return { tags: score(await this.embed(picture, signal), { lessons: new Map() }) };
  }

  async close(): Promise<void> {
    await Promise.all([this.#model.close(), this.#spare?.close()]);
  }

  async #currentNames(signal?: AbortSignal): Promise<NameScorer> {
    return this.#namesBy(await this.#model.ready(signal), (phrases) =>
      this.#model.use((pool) => pool.call('embedPhrases', phrases, { timeoutMs: LOAD_TIMEOUT_MS })),
    );
  }

  #namesBy(
    { calibration }: Pick<Model, 'calibration'>,
    embedPhrases: Model['embedPhrases'],
  ): Promise<NameScorer> {
    const { taxonomy, mapping } = this.#vocabulary;
    const key = JSON.stringify([taxonomy.digest, mapping.oneOf]);
    if (this.#names?.key === key) return this.#names.scorer;
    const scorer = nameScorer({ taxonomy, mapping }, { calibration, embedPhrases });
    this.#names = { key, scorer };
    scorer.catch(() => (this.#names = undefined));
    return scorer;
  }
}
