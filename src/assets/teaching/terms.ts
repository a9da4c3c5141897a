import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import type { Term } from '../../processing/taxonomy/taxonomy.ts';
import type { Caller } from '../access/caller.ts';
import { countUpTo, fullAccessScope, scopesFor, type Source } from '../search/scopes.ts';
import type { Services } from '../services.ts';
import { groupingTerms } from './examples.ts';
import type { Learner } from './learner.ts';
import { latestModel } from './lessons.ts';

/** As a search does, counting stops here. */
const MOST_COUNTED = 10_000;

const estimate = z
  .number()
  .nullable()
  .describe('Cross-validated. Null if there are too few to tell');

export const termSchema = z.object({
  path: z.string(),
  assets: z.int().describe(`With this term or one below it. Counting stops at ${MOST_COUNTED}`),
  examples: z.int(),
  counterExamples: z.int(),
  precision: estimate,
  recall: estimate,
  isGroup: z
    .literal(true)
    .optional()
    .describe('It only groups choices of `mapping.oneOf`, and cannot be taught'),
});
export type TermView = z.output<typeof termSchema>;

/** Some terms, or the whole taxonomy, parents before their children. */
export async function describeTerms(
  { catalog, config, learner }: Services & { learner: Learner },
  caller: Caller,
  terms: readonly Term[] = config.taxonomy.terms,
): Promise<TermView[]> {
  const model = await latestModel(catalog.db);
  if (model) await learner.learn(model);
  const lessons = await learner.lessons(model ?? '');
  const marked = await countMarks(catalog, caller);
  const counts = new Map<string, number>();
  for (const { path, levels } of terms) {
    const parent = config.taxonomy.get(levels.slice(0, -1).join(' > '));
    const isEmpty = parent && counts.get(parent.path) === 0;
    counts.set(
      path,
      isEmpty
        ? 0
        : await countUpTo(catalog, scopesFor(catalog, { term: path }, caller), MOST_COUNTED),
    );
    // SQLite's queries never leave this thread, so other requests get their turn here.
    if (!isEmpty) await setImmediate();
  }
  const groups = new Set([...groupingTerms(config)].map(({ path }) => path));
  return [...counts].map(([path, assets]) => ({
    path,
    assets,
    examples: marked.get(`1 ${path}`) ?? 0,
    counterExamples: marked.get(`0 ${path}`) ?? 0,
    precision: lessons.get(path)?.precision ?? null,
    recall: lessons.get(path)?.recall ?? null,
    isGroup: groups.has(path) || undefined,
  }));
}

async function countMarks(catalog: Source, caller: Caller): Promise<Map<string, number>> {
  const { query } = fullAccessScope(catalog, { isTaught: true }, caller);
  const rows = await catalog.db
    .selectFrom('examples')
    .where('assetSeq', 'in', query.select('assets.seq'))
    .select((eb) => ['term', 'isExample', eb.fn.countAll<number>().as('count')])
    .groupBy(['term', 'isExample'])
    .execute();
  return new Map(rows.map(({ term, isExample, count }) => [`${isExample} ${term}`, count]));
}
