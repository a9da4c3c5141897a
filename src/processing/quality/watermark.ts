import { readFileSync } from 'node:fs';
import { installedFile } from '../../platform/installation.ts';
import { dot, vectorOf } from '../tagging/vectors.ts';
import { measureFrom } from './scale.ts';

/** Written by `npm run bench -- fit-watermark`. docs/accuracy.md credits the photos. */
export const WATERMARK_FILE = 'data/watermark.json';

/** A linear model that gives the log odds of a watermark. Its weights are bytes, in base64. */
interface WatermarkFit {
  model: string;
  weights: string;
  scale: number;
  bias: number;
}

/** By the model's id. */
export type WatermarkFits = Record<string, WatermarkFit>;

let fits: WatermarkFits | undefined;

/** Null for a model that no vector was fitted for. `embedding` has a length of 1. */
export function watermarkOf(embedding: Float32Array, modelId: string): number | null {
  fits ??= JSON.parse(readFileSync(installedFile(WATERMARK_FILE), 'utf8')) as WatermarkFits;
  if (!Object.hasOwn(fits, modelId)) return null;
  const { weights, scale, bias } = fits[modelId]!;
  return measureFrom(scale * dot(vectorOf(Buffer.from(weights, 'base64')), embedding) + bias);
}
