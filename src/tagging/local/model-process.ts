import { codeOf, messageOf } from '../../errors.ts';
import { serve } from '../../isolation/serve.ts';
import type { Tagging } from '../tagger.ts';
import type { LoadedModel, LoadRequest } from './load-model.ts';

// The child process that holds the model.

let model: LoadedModel | undefined;

const service = {
  /** Answers with the recipe. Progress is a phrase that completes "The model is …". */
  async load(request: LoadRequest, report: (progress: string) => void): Promise<string> {
    // Imported late, since the package behind it is optional.
    const { loadModel } = await import('./load-model.ts').catch((cause: unknown) => {
      const problem =
        codeOf(cause) === 'ERR_MODULE_NOT_FOUND'
          ? 'is not installed'
          : `does not run here (${messageOf(cause)})`;
      const remedy =
        'Run "npm install --include=optional" and restart, or set tagging.type to none';
      throw new Error(`the package @huggingface/transformers ${problem}. ${remedy}.`, { cause });
    });
    model = await loadModel(request, report);
    return model.recipe;
  },

  /** Answers with nothing if this process has not loaded the model. */
  async tag(picture: Buffer): Promise<Tagging | undefined> {
    return model?.tag(picture);
  },
};

export type ModelService = typeof service;

serve(service);
