import path from 'node:path';
import { readCsv } from '../src/csv/read-csv.ts';
import { readTextFile } from '../src/read-text.ts';
import { mappingConfigSchema, mapTerms } from '../src/taxonomy/map-terms.ts';
import { Taxonomy } from '../src/taxonomy/taxonomy.ts';
import { openModel, previewOf } from './tagging-model.ts';

const MODELS = ['detr-resnet-50', 'vit-base-patch16-224'];

/** The ids of the sample photos in COCO's val2017, which DETR was not trained on. */
const HELD_OUT = [285, 785, 885, 1000, 1296, 2149, 2153, 2592, 3501, 3553, 6818, 7281, 7511, 8844];

interface Photo {
  file: string;
  objects: string[];
}

interface Outcome extends Photo {
  terms: string[];
}

/** Tags the labelled photos, with the names of their objects as the taxonomy. */
export async function measureAccuracy(samples: string, models: string): Promise<void> {
  const folder = path.join(samples, 'labelled');
  const photos = await readLabels(path.join(folder, 'labels.tsv'));
  const names = new Set(photos.flatMap(({ objects }) => objects));
  const taxonomy = new Taxonomy([...names].map((name) => ({ levels: [name], synonyms: [] })));
  console.log(`\nAccuracy: ${photos.length} photos, ${names.size} terms, default settings`);

  const table: Record<string, object> = {};
  for (const model of MODELS) {
    const tagger = openModel(path.join(models, model), taxonomy);
    const outcomes: Outcome[] = [];
    try {
      for (const photo of photos) {
        const { tags } = await tagger.tag(await previewOf(path.join(folder, photo.file)));
        const { terms } = mapTerms(taxonomy, { tags, metadata: {} }, mappingConfigSchema.parse({}));
        outcomes.push({ ...photo, terms });
      }
    } finally {
      await tagger.close();
    }
    table[`${model}, all`] = summary(outcomes);
    table[`${model}, val2017`] = summary(
      outcomes.filter(({ file }) => HELD_OUT.includes(Number.parseInt(file, 10))),
    );
  }
  console.table(table);
}

async function readLabels(file: string): Promise<Photo[]> {
  const rows = readCsv([await readTextFile(file)], {
    columns: { file: ['file'], objects: ['objects'] },
    required: [['file'], ['objects']],
  });
  const photos: Photo[] = [];
  for await (const { values } of rows) {
    if (values.file && values.objects) {
      photos.push({ file: values.file, objects: values.objects.split(',') });
    }
  }
  return photos;
}

function summary(outcomes: Outcome[]): object {
  const right = outcomes.map(({ terms, objects }) => terms.filter((one) => objects.includes(one)));
  const served = right.filter((terms) => terms.length > 0);
  const assigned = outcomes.flatMap(({ terms }) => terms);
  return {
    'photos with a right term': share(served.length, outcomes.length),
    'terms that are right': share(right.flat().length, assigned.length),
  };
}

function share(part: number, whole: number): string {
  return `${part} of ${whole} (${Math.round((100 * part) / whole)}%)`;
}
