import { createReadStream, readFileSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { initSync, JxlImage } from 'jxl-oxide-wasm';
import sharp from 'sharp';
import type { Source } from './decoder.ts';
import { pixelsOf } from './pixels.ts';

initSync({ module: readFileSync(new URL(import.meta.resolve('jxl-oxide-wasm/module.wasm'))) });

/** The decoder works on planes of floating-point numbers, and hands over a PNG. */
const BYTES_PER_PIXEL = 48;

/** Opens a file, or a picture that another decoder took out of one. */
export async function open(file: string | Buffer): Promise<Source> {
  const header = await feed(file, (image) => image.tryInit());
  const { width, height } = header;
  header.free();
  if (!width || !height) throw new Error('it does not give its size');

  return {
    width,
    height,
    properties: {},
    isVector: false,
    memory:
      width * height * BYTES_PER_PIXEL +
      (Buffer.isBuffer(file) ? file.length : (await stat(file)).size),
    async draw(size, warn) {
      const image = await feed(file, () => false);
      try {
        if (!image.loaded) warn('The file is damaged, so its preview may be incomplete');
        image.forceSrgb = true;
        const png = image.render().encodeToPng();
        return await pixelsOf(sharp(png, { limitInputPixels: false }), size);
      } finally {
        image.free();
      }
    },
  };
}

async function feed(
  file: string | Buffer,
  isEnough: (image: JxlImage) => boolean,
): Promise<JxlImage> {
  const image = new JxlImage();
  let rest = Buffer.alloc(0);
  try {
    for await (const chunk of Buffer.isBuffer(file) ? [file] : createReadStream(file)) {
      const bytes = Buffer.concat([rest, chunk as Buffer]);
      rest = bytes.subarray(image.feedBytes(bytes));
      if (isEnough(image)) break;
    }
    image.tryInit();
    return image;
  } catch (error) {
    image.free();
    throw error;
  }
}
