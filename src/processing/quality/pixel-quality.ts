import type { Pixels } from '../media/decoders/decoder.ts';
import { sharpnessOf } from './sharpness.ts';
import { whiteBackgroundOf } from './white-background.ts';

/** Each runs from 0 to 1, and 0.5 is the advised threshold. */
export interface PixelQuality {
  sharpness: number;
  whiteBackground: number;
}

export async function pixelQualityOf(pixels: Pixels): Promise<PixelQuality> {
  return { sharpness: await sharpnessOf(pixels), whiteBackground: whiteBackgroundOf(pixels) };
}
