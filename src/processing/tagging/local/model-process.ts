import { codeOf, messageOf } from '../../../platform/errors.ts';
import { serve } from '../../../platform/isolation/serve.ts';
import { requireModelRuntime } from '../../../platform/machine.ts';
import type { PictureQuery } from '../tagger.ts';
import type { SourceOptions } from './model-source.ts';
import type { Model } from './open-model.ts';
import { queryEmbedder } from './query-embedder.ts';
import type { Report } from './progress.ts';

// The child process that holds the model. A method returns undefined if its model is not loaded.

let model: Model | undefined;
let embedQuery: ((text: string) => Promise<PictureQuery>) | undefined;

/** Imported late, since the package behind it is optional. */
function importLoader(): Promise<typeof import('./open-model.ts')> {
  requireModelRuntime();
  return import('./open-model.ts').catch((cause: unknown) => {
    const problem =
      codeOf(cause) === 'ERR_MODULE_NOT_FOUND'
        ? 'is not installed'
        : `does not run here (${messageOf(cause)})`;
    const remedy = 'Run "npm install --include=optional" and restart, or set tagging to none';
    throw new Error(`the package onnxruntime-node ${problem}. ${remedy}.`, { cause });
  });
}

const service = {
  async load(options: SourceOptions, report: Report): Promise<Pick<Model, 'id' | 'calibration'>> {
    model = await (await importLoader()).openModel(options, report);
    return { id: model.id, calibration: model.calibration };
  },

  async embedPicture(picture: Buffer): Promise<Float32Array | undefined> {
    return model?.embedPicture(picture);
  },

  async embedPhrases(phrases: string[], report: Report): Promise<Float32Array[] | undefined> {
    return model?.embedPhrases(phrases, report);
  },

  async embedText(text: string): Promise<Float32Array | undefined> {
    return (await model?.embedTexts([text]))?.[0];
  },

  async loadTextTower(options: SourceOptions, report: Report): Promise<void> {
    const opened = await (await importLoader()).openModel(options, report);
    // Open the tower now, so that a failure is the model's status and not a search's.
    await opened.embedTexts([]);
    embedQuery = queryEmbedder(opened);
  },

  async embedQuery(text: string): Promise<PictureQuery | undefined> {
    return embedQuery?.(text);
  },
};

export type ModelService = typeof service;

serve(service);
