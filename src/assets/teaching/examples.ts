import { sql, type SelectQueryBuilder } from 'kysely';
import type { Tables } from '../../storage/catalog/tables.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Taxonomy, Term } from '../../processing/taxonomy/taxonomy.ts';
import { now, type Db, type Tx } from '../../storage/catalog/catalog.ts';

/** What a person says of a picture and a term. Null takes back what was said. */
export interface Mark {
  term: string;
  is: boolean | null;
}

/** A term by its full path, or by any name that only one term has. */
export function termNamed(taxonomy: Taxonomy, name: string): Term {
  const exact = taxonomy.get(name);
  const [term, ...others] = exact ? [exact] : taxonomy.find(name);
  if (!term)
    throw new Refusal('not-found', `The taxonomy has no term "${name}". Add it, and apply that.`);
  if (others.length === 0) return term;
  const paths = [term, ...others].map(({ path }) => path).join(' or ');
  throw new Refusal('invalid', `"${name}" could be ${paths}. Give the full path.`);
}

/** An example is one version's picture, so a later upload cannot change what was taught. */
export async function saveMark(
  { db }: Tx,
  { assetSeq, arrival }: { assetSeq: number; arrival: number },
  { term, is }: Mark,
): Promise<void> {
  await db
    .deleteFrom('examples')
    .where('term', '=', term)
    .where('assetSeq', '=', assetSeq)
    .execute();
  if (is !== null) {
    const row = { term, assetSeq, arrival, isExample: is ? 1 : 0, markedAt: now() } as const;
    await db.insertInto('examples').values(row).execute();
  }
  await db
    .insertInto('lessons')
    .values({ term, state: 'changed', revision: 1 })
    .onConflict((conflict) => conflict.column('term').doUpdateSet(CHANGED))
    .execute();
}

const CHANGED = { state: 'changed', revision: sql<number>`lessons.revision + 1` } as const;

/** Has the terms that an asset is an example of fitted again, because its embedding is new or is about to go. */
export async function outdateLessonsOf(
  db: Db,
  assetSeq: number,
  { isPurged = false } = {},
): Promise<void> {
  const terms = db.selectFrom('examples').select('term').where('assetSeq', '=', assetSeq);
  // With few examples, what was learned gives their embeddings away.
  const forgotten = isPurged && {
    centre: null,
    weights: null,
    against: null,
    samples: null,
    fitId: '',
  };
  await db
    .updateTable('lessons')
    .set({ ...CHANGED, ...forgotten })
    .where('term', 'in', terms)
    .execute();
}

export async function taughtTerms(db: Db): Promise<string[]> {
  return (await db.selectFrom('lessons').select('term').execute()).map(({ term }) => term);
}

/** A term that has examples from an earlier time is no new name for another. */
export async function moveExamples({ db }: Tx, from: string, to: string): Promise<void> {
  if ((await taughtTerms(db)).includes(to)) return;
  for (const table of ['examples', 'lessons'] as const)
    await db.updateTable(table).set({ term: to }).where('term', '=', from).execute();
  await db.updateTable('lessons').set(CHANGED).where('term', '=', to).execute();
}

/** Examples that a model has no embedding of, as after a change of model. */
export function unseenExamples(
  db: Db,
  model: string,
): SelectQueryBuilder<Tables, 'examples', object> {
  return db
    .selectFrom('examples')
    .where((eb) =>
      eb.not(
        eb.exists(
          eb
            .selectFrom('embeddings')
            .select('embeddings.seq')
            .whereRef('embeddings.assetSeq', '=', 'examples.assetSeq')
            .whereRef('embeddings.arrival', '=', 'examples.arrival')
            .where('embeddings.model', '=', model),
        ),
      ),
    );
}
