import { createHash } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { Worker, type Job } from 'bullmq';
import { ExifTool } from 'exiftool-vendored';
import sharp, { type Sharp } from 'sharp';
import { cacheFolder } from '../../src/platform/installation.ts';
import { colorsOf } from '../../src/processing/media/decoding/colors.ts';
import { openModel } from '../../src/processing/tagging/local/open-model.ts';
import { openPictureTower } from '../../src/processing/tagging/local/siglip/picture-tower.ts';
import { nameScorer } from '../../src/processing/tagging/scoring/by-name.ts';
import { chooseTags } from '../../src/processing/tagging/scoring/choose-tags.ts';
import type { Tag } from '../../src/processing/tagging/tagger.ts';
import { loadTaxonomy } from '../../src/processing/taxonomy/load-taxonomy.ts';
import { mapTerms } from '../../src/processing/taxonomy/map-terms.ts';

// What one would write in Millrace's place: one job an asset. So that the outputs are the same, it
// borrows Millrace's encoder settings, scoring, colour names and taxonomy mapping. It borrows the model's code too,
// unless it is given the `stock` model.

export interface Tuning {
  concurrency: number;
  /** For the model. */
  threads: number;
}

const { port, model, stock, concurrency, threads } = JSON.parse(process.argv[2] ?? '') as Tuning & {
  port: number;
  model?: string;
  stock?: string;
};
const exifTool = new ExifTool({ maxProcs: concurrency });
const taxonomy = await loadTaxonomy(undefined);
const places = { hub: process.env.HF_ENDPOINT, cache: cacheFolder('models') };
const mapping = { threshold: 0.5, fields: [], oneOf: [] };
const network = model ? await openModel({ model, threads, ...places }, () => {}) : undefined;
const names = network && (await nameScorer({ taxonomy, mapping }, network));
const stockTower = stock ? await openPictureTower(stock, threads, (graph) => graph) : undefined;

async function tagsOf(preview: Buffer): Promise<Tag[]> {
  if (!network || !names) return [];
  const limits = { maxTags: 10, minConfidence: 0.35 };
  const picture = await (stockTower?.embed(preview) ?? network.embedPicture(preview));
  return chooseTags(names, picture, { lessons: new Map() }, limits);
}

async function ingest({ data: { file } }: Job<{ file: string }>): Promise<object> {
  process.send?.('hash');
  const original = await readFile(file);
  const sha256 = createHash('sha256').update(original).digest('hex');

  process.send?.('enrich');
  const fitted = (input: Buffer, side: number): Sharp =>
    sharp(input).autoOrient().resize(side, side, { fit: 'inside', withoutEnlargement: true });
  const [embedded, preview, thumbnail] = await Promise.all([
    exifTool.read(file),
    fitted(original, 1280).jpeg({ quality: 80, optimiseCoding: false }).toBuffer(),
    fitted(original, 320).webp({ quality: 80, effort: 2 }).toBuffer(),
  ]);
  await writeFile(`${file}.preview.jpg`, preview);
  await writeFile(`${file}.thumbnail.webp`, thumbnail);
  const { data, info } = await sharp(thumbnail).raw().toBuffer({ resolveWithObject: true });
  const colors = colorsOf({ data, ...info, channels: 3 });

  process.send?.('tag');
  const tags = await tagsOf(preview);
  const metadata = { title: embedded.Title ?? '', keywords: [embedded.Keywords ?? []].flat() };
  const { terms } = mapTerms(taxonomy, { tags, metadata }, mapping);
  return { status: 'awaiting_approval', sha256, metadata, colors, tags, terms };
}

await new Worker('assets', ingest, {
  connection: { host: '127.0.0.1', port },
  concurrency,
}).waitUntilReady();
process.send?.('ready');
