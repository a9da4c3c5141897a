import { sql } from 'kysely';
import { Refusal } from '../../platform/errors.ts';
import type { Vocabulary } from '../../processing/tagging/scoring/by-name.ts';
import { headingsIn, questionsIn } from '../../processing/taxonomy/one-of.ts';
import { isWithin, type Taxonomy, type Term } from '../../processing/taxonomy/taxonomy.ts';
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

/** The terms that the model never gives, as they only group the choices of a question. */
export function groupingTerms({ taxonomy, mapping }: Vocabulary): Set<Term> {
  const choices = new Set(questionsIn(taxonomy, mapping.oneOf).flat());
  const asked = headingsIn(taxonomy, mapping.oneOf).flatMap((heading) =>
    taxonomy.terms.filter((term) => isWithin(term, heading)),
  );
  return new Set(asked.filter((term) => !choices.has(term)));
}

export function teachableTerm(vocabulary: Vocabulary, name: string): Term {
  const term = termNamed(vocabulary.taxonomy, name);
  if (!groupingTerms(vocabulary).has(term)) return term;
  throw new Refusal(
    'invalid',
    `${term.path} groups the choices of a question in mapping.oneOf. Teach the terms below it.`,
  );
}

/** The other choices of a question in `mapping.oneOf`. A picture that shows this term shows none of them. */
function rivalsOf({ taxonomy, mapping }: Vocabulary, path: string): string[] {
  const choices = questionsIn(taxonomy, mapping.oneOf).map((terms) => terms.map((it) => it.path));
  return choices.find((paths) => paths.includes(path))?.filter((it) => it !== path) ?? [];
}

/** An example is one version's picture, so a later upload cannot change what was taught. */
export async function saveMark(
  tx: Tx,
  vocabulary: Vocabulary,
  { assetSeq, arrival }: { assetSeq: number; arrival: number },
  { term, is }: Mark,
): Promise<void> {
  const { db } = tx;
  const own = db.selectFrom('examples').selectAll().where('assetSeq', '=', assetSeq);
  const rivals = is ? rivalsOf(vocabulary, term) : [];
  for (const earlier of rivals.length > 0 ? await own.execute() : [])
    if (earlier.isExample && earlier.arrival === arrival && rivals.includes(earlier.term))
      await saveMark(tx, vocabulary, earlier, { term: earlier.term, is: null });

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

/** Has the terms that an asset is an example of fitted again, because its picture is new to them or is about to go. */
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
