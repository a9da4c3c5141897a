import path from 'node:path';
import { hashFiles } from './hash-files.ts';
import { explainFailure, locateModel, type SourceOptions } from './model-source.ts';
import { embedPhrases } from './phrase-embeddings.ts';
import type { Report } from './progress.ts';
import { calibrationOf, type Calibration } from './siglip/calibration.ts';
import { FILES, readConfig } from './siglip/files.ts';
import { openPictureTower } from './siglip/picture-tower.ts';
import { openTextTower, type TextTower } from './siglip/text-tower.ts';

/**
 * Embeds pictures and texts in the same space, with unit length. If a tower fails to open, its files
 * may have been dropped from the cache, so call `openModel` again.
 */
export interface Model {
  /** A fingerprint of the model's files, which is the same on every machine. */
  id: string;
  calibration: Calibration;
  /** Opens the picture tower on first use, and keeps it. */
  embedPicture(picture: Buffer): Promise<Float32Array>;
  /** Keeps the embeddings on disk. Opens the text tower only for new phrases, and then closes it. */
  embedPhrases(phrases: string[], report?: Report): Promise<Float32Array[]>;
  /** For searches. Opens the text tower on first use, and keeps it. */
  embedTexts(texts: string[]): Promise<Float32Array[]>;
}

/** Stored embeddings carry the hash of these files in this order, so the list must not change. */
const FINGERPRINTED = [FILES.config, FILES.pixels, FILES.tokenizer, FILES.pictures, FILES.texts];

/**
 * Finds the model, downloading and converting it if need be. Inference blocks the thread that it is
 * on, so this is for the model's own process.
 */
export async function openModel(options: SourceOptions, report: Report): Promise<Model> {
  const { cache, threads, pictureThreads = threads } = options;
  const folder = await locateModel(options, report);

  function withRemedy<Result>(work: Promise<Result>): Promise<Result> {
    return work.catch(async (cause: unknown) => {
      throw await explainFailure(cause, folder === options.model ? undefined : folder);
    });
  }

  const calibration = await withRemedy(readConfig(folder).then(calibrationOf));
  const hash = await withRemedy(hashFiles(FINGERPRINTED.map((file) => path.join(folder, file))));
  const phraseFile = path.join(cache, '.phrases', hash);
  const openTexts = (): Promise<TextTower> => withRemedy(openTextTower(folder, threads));
  const textTower = openedOnce(openTexts);
  const pictureTower = openedOnce(() => withRemedy(openPictureTower(folder, pictureThreads)));

  return {
    id: hash.slice(0, 16),
    calibration,
    embedPicture: async (picture) => (await pictureTower()).embed(picture),
    embedPhrases: (phrases, onProgress = report) =>
      embedPhrases(phrases, phraseFile, openTexts, onProgress),
    embedTexts: async (texts) => (await textTower()).embed(texts),
  };
}

/** Shares one tower among all callers. After a failure, the next call tries again. */
function openedOnce<Tower>(open: () => Promise<Tower>): () => Promise<Tower> {
  let tower: Promise<Tower> | undefined;
  return () =>
    (tower ??= open().catch((error: unknown) => {
      tower = undefined;
      throw error;
    }));
}
