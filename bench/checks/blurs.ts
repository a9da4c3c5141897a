import sharp, { type Sharp } from 'sharp';
import type { Chance } from './chance.ts';

const BLURS = { soft, defocus, shake, enlarged };

export type BlurKind = keyof typeof BLURS;
export const BLUR_KINDS = Object.keys(BLURS) as BlurKind[];

/** Blurs a picture of at most 1280 pixels so that anyone would notice, and saves it as a JPEG. */
export async function blurred(picture: Buffer, kind: BlurKind, chance: Chance): Promise<Buffer> {
  const image = await BLURS[kind](picture, chance);
  return image.jpeg({ quality: Math.round(chance.between(60, 92)) }).toBuffer();
}

function soft(picture: Buffer, chance: Chance): Sharp {
  return sharp(picture).blur({ sigma: chance.between(2, 5), minAmplitude: 0.01 });
}

function defocus(picture: Buffer, chance: Chance): Sharp {
  const radius = chance.between(3.5, 7);
  return convolved(picture, radius, (x, y) => radius - Math.hypot(x, y));
}

function shake(picture: Buffer, chance: Chance): Sharp {
  const [reach, angle] = [chance.between(5, 11), chance.between(0, Math.PI)];
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return convolved(picture, reach, (x, y) =>
    Math.min(reach - Math.abs(x * cos + y * sin), 1 - Math.abs(y * cos - x * sin)),
  );
}

async function enlarged(picture: Buffer, chance: Chance): Promise<Sharp> {
  const { width } = await sharp(picture).metadata();
  const thumbnail = sharp(picture).resize(Math.round(width / chance.between(3, 6)));
  const kernel = chance.oneOf(['linear', 'cubic', 'lanczos3'] as const);
  return sharp(await thumbnail.jpeg().toBuffer()).resize({ width, kernel });
}

function convolved(
  picture: Buffer,
  radius: number,
  weightAt: (x: number, y: number) => number,
): Sharp {
  const reach = Math.ceil(radius);
  const side = 2 * reach + 1;
  const kernel = Array.from({ length: side ** 2 }, (_, at) =>
    Math.max(0, Math.min(1, weightAt((at % side) - reach, Math.floor(at / side) - reach))),
  );
  const scale = kernel.reduce((sum, weight) => sum + weight, 0);
  return sharp(picture).convolve({
    width: side,
    height: side,
    kernel: kernel.map((weight) => weight / scale),
    scale: 1,
  });
}
