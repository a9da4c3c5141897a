import path from 'node:path';
import sharp from 'sharp';
import { messageOf, PermanentError } from '../../../../platform/errors.ts';
import { fasterGraph } from './faster-graph.ts';
import { FILES, readJson } from './files.ts';
import { openNetwork, type Input } from './network.ts';

export interface PictureTower {
  /** Throws `PermanentError` for bytes that are not a picture. */
  embed(picture: Buffer): Promise<Float32Array>;
}

/** How the model's pictures were prepared in training. */
interface PixelConfig {
  size: { width: number; height: number };
  rescale_factor: number;
  image_mean: number[];
  image_std: number[];
}

const CHANNELS = 3;

export async function openPictureTower(
  folder: string,
  threads: number | undefined,
  prepare = fasterGraph,
): Promise<PictureTower> {
  const config = await readJson<PixelConfig>(folder, FILES.pixels);
  const network = await openNetwork(path.join(folder, FILES.pictures), threads, prepare);
  return {
    async embed(picture) {
      const pixels = toInput(await decode(picture, config.size), config);
      const [embedding] = await network.embed(pixels);
      return embedding!;
    },
  };
}

/** SigLIP was trained on pictures that were stretched to its size, not cropped. */
async function decode(picture: Buffer, { width, height }: PixelConfig['size']): Promise<Buffer> {
  try {
    return await sharp(picture)
      .resize(width, height, { fit: 'fill', kernel: 'cubic' })
      .flatten({ background: 'white' })
      .toColourspace('srgb')
      .raw()
      .toBuffer();
  } catch (cause) {
    throw new PermanentError(`The picture to tag cannot be decoded: ${messageOf(cause)}`, {
      cause,
    });
  }
}

/** Normalises interleaved RGB bytes, and lays them out one channel after another. */
function toInput(bytes: Buffer, config: PixelConfig): Input {
  const { width, height } = config.size;
  const area = width * height;
  const values = new Float32Array(CHANNELS * area);
  for (let channel = 0; channel < CHANNELS; channel++) {
    const [mean, deviation] = [config.image_mean[channel]!, config.image_std[channel]!];
    for (let pixel = 0; pixel < area; pixel++) {
      const value = Math.fround(bytes[pixel * CHANNELS + channel]! * config.rescale_factor);
      values[channel * area + pixel] = (value - mean) / deviation;
    }
  }
  return { name: 'pixel_values', values, shape: [1, CHANNELS, height, width] };
}
