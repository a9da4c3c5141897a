import { installedFile } from '../../platform/installation.ts';
import { ProcessPool } from '../../platform/isolation/process-pool.ts';
import type { Lesson } from '../../processing/tagging/scoring/by-example.ts';
import type { Services } from '../services.ts';
import type { LearningService } from './learning-process.ts';
import { asFloats, dueLessons, librarySizeOf } from './lessons.ts';

/** How long a caller waits for fits. What is left is done for the next callers. */
const TURN_MS = 2000;
const TIMEOUT_MS = 120_000;

/** Keeps the lessons in the catalog fitted, and a copy of them in this process. Whoever needs them first fits them. */
export class Learner {
  readonly #services: Pick<Services, 'catalog' | 'settings'>;
  readonly #pool = new ProcessPool<LearningService>({
    script: installedFile('dist/src/assets/teaching/learning-process.js'),
    size: 1,
  });
  #known = new Map<string, Lesson & { fitId: string }>();
  #learning: Promise<boolean> | undefined;

  constructor(services: Pick<Services, 'catalog' | 'settings'>) {
    this.#services = services;
  }

  /** Fits for one turn, and returns whether nothing is left. */
  async learn(model: string): Promise<boolean> {
    const {
      catalog: { db },
      settings,
    } = this.#services;
    // A turn that is under way may have begun before the change that this caller must see.
    await this.#learning?.catch(() => {});
    const due = dueLessons(db, model, await librarySizeOf(db, model));
    if (!(await due.limit(1).executeTakeFirst())) return true;
    return (this.#learning ??= this.#pool
      .call('learn', { settings, model, longestMs: TURN_MS }, { timeoutMs: TIMEOUT_MS })
      .finally(() => (this.#learning = undefined)));
  }

  /** The lessons as they were last fitted, by term. */
  async lessons(model: string): Promise<ReadonlyMap<string, Lesson>> {
    const ofModel = this.#services.catalog.db.selectFrom('lessons').where('model', '=', model);
    const fits = await ofModel.select(['term', 'fitId']).execute();
    const known = new Map(this.#known);
    const missing = fits.filter(({ term, fitId }) => known.get(term)?.fitId !== fitId);
    const rows =
      missing.length > 0
        ? await ofModel
            .selectAll()
            .where(
              'term',
              'in',
              missing.map(({ term }) => term),
            )
            .execute()
        : [];
    for (const { term, weights, against, samples, fitId, examples, likeness, ...row } of rows)
      known.set(term, {
        fitId,
        examples,
        likeness,
        weights: weights && asFloats(weights),
        samples: samples && weights ? rowsOf(samples, weights.length) : [],
        against: against && asFloats(against),
        precision: row.heldOutPrecision,
        recall: row.heldOutRecall,
      });
    const terms = new Set(fits.map(({ term }) => term));
    return (this.#known = new Map([...known].filter(([term]) => terms.has(term))));
  }

  close(): Promise<void> {
    return this.#pool.close();
  }
}

function rowsOf(bytes: Buffer, length: number): Float32Array[] {
  return Array.from({ length: bytes.length / length }, (_, at) =>
    asFloats(bytes.subarray(at * length, (at + 1) * length)),
  );
}
