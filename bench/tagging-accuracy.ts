import path from 'node:path';
import { readCsv } from '../src/platform/csv/read-csv.ts';
import { readTextFile } from '../src/platform/read-text.ts';
import type { Tagging } from '../src/processing/tagging/tagger.ts';
import { dot } from '../src/processing/tagging/vectors.ts';
import { loadTaxonomy } from '../src/processing/taxonomy/load-taxonomy.ts';
import { mappingConfigSchema, mapTerms } from '../src/processing/taxonomy/map-terms.ts';
import { Taxonomy } from '../src/processing/taxonomy/taxonomy.ts';
import { openModel, openQueryModel, previewOf } from './tagging-model.ts';

const COCO_CLASSES = `person, bicycle, car, motorcycle, airplane, bus, train, truck, boat,
  traffic light, fire hydrant, stop sign, parking meter, bench, bird, cat, dog, horse, sheep, cow,
  elephant, bear, zebra, giraffe, backpack, umbrella, handbag, tie, suitcase, frisbee, skis,
  snowboard, sports ball, kite, baseball bat, baseball glove, skateboard, surfboard, tennis racket,
  bottle, wine glass, cup, fork, knife, spoon, bowl, banana, apple, sandwich, orange, broccoli,
  carrot, hot dog, pizza, donut, cake, chair, couch, potted plant, bed, dining table, toilet, tv,
  laptop, mouse, remote, keyboard, cell phone, microwave, oven, toaster, sink, refrigerator, book,
  clock, vase, scissors, teddy bear, hair drier, toothbrush`.split(/,\s+/);

const CONFIDENCE_BANDS = [
  [0, 0.5],
  [0.5, 0.8],
  [0.8, 1],
] as const;

interface Photo {
  file: string;
  objects: string[];
}

interface Tagged extends Photo, Tagging {
  embedding: Float32Array;
  terms: string[];
}

export type Share = { part: number; whole: number };

/** For a folder of photos from COCO, whose `labels.tsv` lists the objects in each. */
export async function measureAccuracy(
  folder: string,
  model: string,
): Promise<Record<string, Share>> {
  const photos = await readLabels(folder);
  const classes = new Taxonomy(COCO_CLASSES.map((name) => ({ levels: [name], synonyms: [] })));
  const byClass = await tagAll(photos, model, classes);
  const byStarter = await tagAll(photos, model, await loadTaxonomy(undefined));

  const terms = byClass.flatMap(({ terms, objects }) =>
    terms.map((term) => objects.includes(term)),
  );
  const people = (arePictured: boolean): Share =>
    shareOf(
      byStarter
        .filter(({ objects }) => objects.includes('person') === arePictured)
        .map(({ terms }) => terms.some((term) => term.startsWith('People'))),
    );
  const rightAt = (low: number, high: number): Share =>
    shareOf(
      byClass.flatMap(({ tags, objects }) =>
        tags
          .filter(({ confidence }) => confidence > low && confidence <= high)
          .map(({ label }) => objects.includes(label)),
      ),
    );
  return {
    photosWithRightTerm: shareOf(
      byClass.map(({ terms, objects }) => terms.some((term) => objects.includes(term))),
    ),
    termsThatAreRight: shareOf(terms),
    peopleFound: people(true),
    peopleWhereNobodyIs: people(false),
    rightAmongFirstThree: await measureSearch(byClass, model),
    ...Object.fromEntries(
      CONFIDENCE_BANDS.map(([low, high]) => [`right at ${low} to ${high}`, rightAt(low, high)]),
    ),
  };
}

async function tagAll(photos: Photo[], model: string, taxonomy: Taxonomy): Promise<Tagged[]> {
  const tagger = openModel(model, taxonomy);
  const tagged: Tagged[] = [];
  try {
    for (const photo of photos) {
      const embedding = await tagger.embed(await previewOf(photo.file));
      const tagging = { tags: (await tagger.scorer())(embedding, { lessons: new Map() }) };
      const { terms } = mapTerms(
        taxonomy,
        { ...tagging, metadata: {} },
        mappingConfigSchema.parse({}),
      );
      tagged.push({ ...photo, ...tagging, embedding, terms });
    }
  } finally {
    await tagger.close();
  }
  return tagged;
}

/** A class with fewer than three photos has only that many places. A place that is cut off is a miss. */
async function measureSearch(photos: Tagged[], model: string): Promise<Share> {
  const queries = openQueryModel(model);
  const share = { part: 0, whole: 0 };
  try {
    for (const name of COCO_CLASSES) {
      const { vector, weak } = await queries.embed(name);
      const ranked = photos
        .map(({ objects, embedding }) => ({
          isRight: objects.includes(name),
          similarity: dot(vector, embedding),
        }))
        .sort((one, other) => other.similarity - one.similarity);
      const first = ranked.slice(0, 3).filter(({ similarity }) => similarity >= weak);
      share.part += first.filter(({ isRight }) => isRight).length;
      share.whole += Math.min(3, ranked.filter(({ isRight }) => isRight).length);
    }
  } finally {
    await queries.close();
  }
  return share;
}

async function readLabels(folder: string): Promise<Photo[]> {
  const rows = readCsv([await readTextFile(path.join(folder, 'labels.tsv'))], {
    columns: { file: ['file'], objects: ['objects'] },
    required: [['file'], ['objects']],
  });
  const photos: Photo[] = [];
  for await (const { values } of rows) {
    if (values.file && values.objects) {
      photos.push({ file: path.join(folder, values.file), objects: values.objects.split(',') });
    }
  }
  return photos;
}

function shareOf(outcomes: boolean[]): Share {
  return { part: outcomes.filter(Boolean).length, whole: outcomes.length };
}
