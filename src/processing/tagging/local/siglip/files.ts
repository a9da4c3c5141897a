import { readFile } from 'node:fs/promises';
import path from 'node:path';
import type { TowerConfig } from './towers.ts';

/** The files of a converted model. The original has the same JSON files. */
export const FILES = {
  config: 'config.json',
  pixels: 'preprocessor_config.json',
  tokenizer: 'tokenizer.json',
  tokenizerConfig: 'tokenizer_config.json',
  pictures: 'onnx/vision_model_quantized.onnx',
  texts: 'onnx/text_model_quantized.onnx',
};

export interface ModelConfig {
  model_type: string;
  vision_config?: TowerConfig;
  text_config?: TowerConfig & { vocab_size?: number };
  /** How SigLIP turns a similarity into a logit. Its conversion copies this from the weights. */
  logits?: { logScale: number; bias: number };
}

export async function readJson<Content>(folder: string, file: string): Promise<Content> {
  return JSON.parse(await readFile(path.join(folder, file), 'utf8')) as Content;
}

export function readConfig(folder: string): Promise<ModelConfig> {
  return readJson(folder, FILES.config);
}
