import sharp from 'sharp';

/** An image of one colour. `color` is anything CSS accepts; a translucent one gives it alpha. */
export function picture({ width = 64, height = 48, color = '#cc3333', format = 'jpeg' } = {}) {
  return sharp({ create: { width, height, channels: 4, background: color } })
    .toFormat(format)
    .toBuffer();
}

/** A sharp pipeline with red, green, blue and yellow quarters, in reading order. */
export function quarters(width = 120, height = 80) {
  const colors = [
    [255, 0, 0],
    [0, 255, 0],
    [0, 0, 255],
    [255, 255, 0],
  ];
  const raw = { width: 2, height: 2, channels: 3 };
  return sharp(Buffer.from(colors.flat()), { raw }).resize(width, height, {
    fit: 'fill',
    kernel: 'nearest',
  });
}

/** The stored `[red, green, blue, alpha]` at a point, given as fractions of the width and height. */
export async function pixelAt(image, x = 0.5, y = 0.5) {
  const { data, info } = await sharp(image, { ignoreIcc: true })
    .ensureAlpha()
    .raw()
    .toBuffer({ resolveWithObject: true });
  const offset = (Math.floor(y * info.height) * info.width + Math.floor(x * info.width)) * 4;
  return [...data.subarray(offset, offset + 4)];
}

/** The pure colours of a picture's quarters, in reading order: `'red green blue yellow'`. */
export async function quartersOf(image) {
  const names = ['black', 'blue', 'green', 'cyan', 'red', 'magenta', 'yellow', 'white'];
  const found = [];
  for (const y of [0.25, 0.75]) {
    for (const x of [0.25, 0.75]) {
      const [red, green, blue] = (await pixelAt(image, x, y)).map((value) => value >> 7);
      found.push(names[red * 4 + green * 2 + blue]);
    }
  }
  return found.join(' ');
}
