import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { fitLesson } from '../src/processing/tagging/scoring/by-example.ts';
import { toBytes, unit } from '../src/processing/tagging/vectors.ts';
import { Taxonomy } from '../src/processing/taxonomy/taxonomy.ts';
import { openModel, previewOf } from './tagging-model.ts';

interface Photo {
  /** Its product's code name, if it is of a product. */
  term?: string;
  vector: Float32Array;
}

export interface Trial {
  examples: number;
  taught: 'all' | 'half';
  /** Whether the library already holds the new photos, unlabelled, when the terms are taught. */
  hasLibrary: boolean;
}

export interface TeachingResult extends Trial {
  /** Percentages: of new photos of taught products, of terms given to any product's photo, and of unrelated photos. */
  found: number;
  right: number;
  unrelated: number;
  /** For the tags of each band of confidence: how many were right, and how many there were. */
  bands: Record<string, string>;
}

const BANDS = { '0.35 to 0.5': [0.35, 0.5], '0.5 to 0.8': [0.5, 0.8], 'over 0.8': [0.8, 2] };

/** Teaches products under code names from `products/examples`, and tags `products/trials` and unrelated photos. */
export async function measureTeaching(
  samples: string,
  model: string,
  trials: Trial[],
  wanted: (folder: string) => boolean = () => true,
): Promise<TeachingResult[]> {
  const filesIn = async (folder: string): Promise<string[]> =>
    (await readdir(path.join(samples, folder), { recursive: true }))
      .filter((it) => /\.jpe?g$/i.test(it))
      .sort();
  const products = [
    ...new Set((await filesIn('products/examples')).map((file) => path.dirname(file))),
  ].filter(wanted);
  const terms = products.map((_, index) => `P${100 + index}`);
  const tagger = openModel(
    model,
    new Taxonomy(terms.map((it) => ({ levels: [it], synonyms: [] }))),
  );
  async function embedAll(folder: string, most = Infinity): Promise<Photo[]> {
    const photos: Photo[] = [];
    for (const file of await filesIn(folder)) {
      const term = terms[products.indexOf(path.dirname(file))];
      const isWanted = term
        ? photos.filter((it) => it.term === term).length < most
        : folder === 'labelled';
      if (!isWanted) continue;
      const embedding = await tagger.embed(await previewOf(path.join(samples, folder, file)));
      photos.push({ term, vector: unit(toBytes(embedding)) });
    }
    return photos;
  }

  try {
    const examples = await embedAll(
      'products/examples',
      Math.max(...trials.map((it) => it.examples)),
    );
    const [fresh, unrelated] = [await embedAll('products/trials'), await embedAll('labelled')];
    const score = await tagger.scorer();
    return trials.map((trial): TeachingResult => {
      const taught = terms.filter((_, index) => trial.taught === 'all' || index % 2 === 0);
      const vectorsOf = (photos: Photo[], term: string): Float32Array[] =>
        photos.filter((it) => it.term === term).map(({ vector }) => vector);
      // Examples beyond those of the folder come from the trials, and are then not tried.
      const shown = new Map(
        taught.map((it) => [it, vectorsOf([...examples, ...fresh], it).slice(0, trial.examples)]),
      );
      const tried = fresh.filter(({ term = '', vector }) => !shown.get(term)?.includes(vector));
      const library = trial.hasLibrary ? [...tried, ...unrelated].map(({ vector }) => vector) : [];
      const lessons = new Map(
        [...shown].map(([term, own]) => {
          const neighbours = [...shown.values()]
            .filter((other) => other !== own)
            .map((other) => ({ examples: other, isInBranch: true }));
          return [term, fitLesson({ examples: own, counterExamples: [], neighbours, library })];
        }),
      );
      const tagsOf = ({ term, vector }: Photo): { confidence: number; isRight: boolean }[] =>
        score(vector, { lessons }).map((tag) => ({ ...tag, isRight: tag.term === term }));
      const isTerm = ({ confidence }: { confidence: number }): boolean => confidence >= 0.5;
      const tags = tried.flatMap(tagsOf);
      const right = tags.filter(isTerm).filter(({ isRight }) => isRight).length;
      const percent = (part: number, whole: number): number => Math.round((100 * part) / whole);
      const bands = Object.entries(BANDS).map(([name, [low = 0, high = 0]]) => {
        const within = tags.filter(({ confidence }) => confidence >= low && confidence < high);
        return [name, `${within.filter(({ isRight }) => isRight).length} of ${within.length}`];
      });
      return {
        ...trial,
        found: percent(right, tried.filter(({ term = '' }) => shown.has(term)).length),
        right: percent(right, tags.filter(isTerm).length),
        unrelated: percent(
          unrelated.filter((it) => tagsOf(it).some(isTerm)).length,
          unrelated.length,
        ),
        bands: Object.fromEntries(bands) as Record<string, string>,
      };
    });
  } finally {
    await tagger.close();
  }
}
