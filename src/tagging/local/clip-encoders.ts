import {
  CLIPModel,
  CLIPTextModelWithProjection,
  CLIPVisionModelWithProjection,
  Tensor,
} from '@huggingface/transformers';
import { MissingWeightsError, type ModelSource } from './model-source.ts';

/** CLIP's position embeddings end here, whatever an export's tokenizer settings say. */
const MAX_TOKENS = 77;

/** CLIP's two halves. Every embedding is of unit length. */
export interface Encoders {
  embedPicture(pixels: Tensor): Promise<Float32Array>;
  embedTexts(texts: string[]): Promise<Float32Array[]>;
  /** Frees the text half where that is possible. `embedTexts` must not be called afterwards. */
  releaseText(): Promise<unknown>;
}

type Tokenize = (texts: string[]) => Record<string, Tensor>;

export async function loadEncoders(source: ModelSource): Promise<Encoders> {
  const tokenizer = await source.tokenizer();
  const tokenize: Tokenize = (texts) => {
    const options = { padding: true, truncation: true, max_length: MAX_TOKENS };
    const { input_ids, attention_mask } = tokenizer(texts, options);
    return { input_ids, attention_mask };
  };
  if (source.hasWeights('model') && !source.hasWeights('vision_model')) {
    return loadJoined(source, tokenize);
  }
  return loadHalves(source, tokenize).catch((error: unknown) => {
    if (error instanceof MissingWeightsError) return loadJoined(source, tokenize);
    throw error;
  });
}

async function loadHalves(source: ModelSource, tokenize: Tokenize): Promise<Encoders> {
  const vision = await source.network(CLIPVisionModelWithProjection, 'vision_model');
  const text = await source.network(CLIPTextModelWithProjection, 'text_model');
  return {
    embedPicture: async (pixels) =>
      onlyRow(await vision.run({ pixel_values: pixels }, 'image_embeds')),
    embedTexts: async (texts) => (await text.run(tokenize(texts), 'text_embeds')).map(unit),
    releaseText: () => text.dispose(),
  };
}

/** A plain export has both halves in one graph, so the half that is not wanted gets a blank. */
async function loadJoined(source: ModelSource, tokenize: Tokenize): Promise<Encoders> {
  const both = await source.network(CLIPModel, 'model');
  const side = (await source.config()).vision_config?.image_size ?? 224;
  const blank = new Float32Array(3 * side * side);
  const blankPicture = { pixel_values: new Tensor('float32', blank, [1, 3, side, side]) };
  const blankText = tokenize(['']);
  return {
    embedPicture: async (pixels) =>
      onlyRow(await both.run({ ...blankText, pixel_values: pixels }, 'image_embeds')),
    embedTexts: async (texts) =>
      (await both.run({ ...tokenize(texts), ...blankPicture }, 'text_embeds')).map(unit),
    releaseText: () => Promise.resolve(),
  };
}

function onlyRow([row = new Float32Array()]: Float32Array[]): Float32Array {
  return unit(row);
}

function unit(vector: Float32Array): Float32Array {
  const length = Math.hypot(...vector) || 1;
  return vector.map((value) => value / length);
}
