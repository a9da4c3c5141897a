import { codeOf, messageOf } from '../../../platform/errors.ts';
import { serve } from '../../../platform/isolation/serve.ts';
import type { PictureQuery, Tagging } from '../tagger.ts';
import type { EmbedQuery, LoadedModel, LoadRequest } from './load-model.ts';
import type { SourceOptions } from './model-source.ts';
import { requireSupportedPlatform } from './platforms.ts';
import type { Report } from './progress.ts';

// The child process that holds the model. A method returns undefined if its model is not loaded.

let model: LoadedModel | undefined;
let embedQuery: EmbedQuery | undefined;

/** Imported late, since the package behind it is optional. */
function importLoader(): Promise<typeof import('./load-model.ts')> {
  requireSupportedPlatform(process);
  return import('./load-model.ts').catch((cause: unknown) => {
    const problem =
      codeOf(cause) === 'ERR_MODULE_NOT_FOUND'
        ? 'is not installed'
        : `does not run here (${messageOf(cause)})`;
    const remedy = 'Run "npm install --include=optional" and restart, or set tagging.type to none';
    throw new Error(`the package onnxruntime-node ${problem}. ${remedy}.`, { cause });
  });
}

const service = {
  /** Returns the model's recipe. */
  async load(request: LoadRequest, report: Report): Promise<string> {
    model = await (await importLoader()).loadModel(request, report);
    return model.recipe;
  },

  async tag(picture: Buffer): Promise<Tagging | undefined> {
    return model?.tag(picture);
  },

  async loadTextTower(options: SourceOptions, report: Report): Promise<void> {
    embedQuery = await (await importLoader()).loadTextTower(options, report);
  },

  async embedQuery(text: string): Promise<PictureQuery | undefined> {
    return embedQuery?.(text);
  },
};

export type ModelService = typeof service;

serve(service);
