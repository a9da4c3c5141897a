import { describe, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { BLUR_KINDS, blurred } from '../../../bench/checks/blurs.ts';
import { chanceFrom } from '../../../bench/checks/chance.ts';
import { DEFAULT_RENDITIONS } from '../../../src/processing/media/rendition-profile.ts';
import { describer, svg } from '../media/reading.ts';

const read = describer();

const PRODUCT = `<circle cx="50" cy="50" r="22" fill="#b33"/><circle cx="46" cy="46" r="8" fill="#fd8"/>
  <path d="M40 62l12-5 9 7-11 4z" fill="#223"/>`;
const ground = (color) => `<rect width="100" height="100" fill="${color}"/>`;

function drawn(shapes, side = 600) {
  return sharp(Buffer.from(svg(shapes, `width="${side}" height="${side}" viewBox="0 0 100 100"`)));
}

async function qualityOf(image, renditions) {
  return (await read(await image.toBuffer(), renditions)).quality;
}

async function withNoise(image) {
  const noise = { type: 'gaussian', mean: 128, sigma: 8 };
  const create = { width: 600, height: 600, channels: 3, background: 'gray', noise };
  return sharp(await image.toBuffer()).composite([{ input: { create }, blend: 'overlay' }]);
}

describe('sharpness', () => {
  const sharpnessOf = async (image, renditions) => (await qualityOf(image, renditions)).sharpness;

  test.each([
    [300, 90],
    [300, 30],
    [1280, 60],
    [4400, 80],
  ])('a product on a plain ground is sharp at %i pixels and quality %i', async (side, quality) => {
    const image = drawn(ground('white') + PRODUCT, side).jpeg({ quality });
    expect(await sharpnessOf(image)).toBeGreaterThan(0.5);
  });

  test.each([
    ['a product on transparency', PRODUCT],
    ['a plain box', `${ground('white')}<rect x="30" y="20" width="40" height="60" fill="#136"/>`],
    [
      'a pale product on white',
      `${ground('white')}<circle cx="50" cy="50" r="30" fill="#e4e4e4"/>`,
    ],
    [
      'a small product on a blurred ground',
      `<filter id="f"><feGaussianBlur stdDeviation="2"/></filter>${ground('#aca')}
       <path d="M0 0h100L0 30h100L0 60h100L0 100h100" filter="url(#f)"/>
       <g transform="translate(30 30) scale(.4)">${PRODUCT}</g>`,
    ],
  ])('%s is sharp', async (_, shapes) => {
    expect(await sharpnessOf(drawn(shapes).png())).toBeGreaterThan(0.5);
  });

  test.each(BLUR_KINDS)('a picture is not sharp after the blur "%s"', async (kind) => {
    const picture = await drawn(ground('#ccc') + PRODUCT).toBuffer();
    const image = sharp(await blurred(picture, kind, chanceFrom(kind)));
    expect(await sharpnessOf(image)).toBeLessThan(0.5);
  });

  test('grain neither hides sharp edges nor passes for them', async () => {
    const scene = () => drawn(ground('#999') + PRODUCT);
    expect(await sharpnessOf((await withNoise(scene())).jpeg())).toBeGreaterThan(0.5);
    expect(await sharpnessOf((await withNoise(scene().blur(4))).jpeg())).toBeLessThan(0.5);
  });

  test('a large rendition does not change the verdict', async () => {
    const photo = () => drawn(ground('white') + PRODUCT, 3000).blur(2);
    const large = { ...DEFAULT_RENDITIONS.preview, width: 3000, height: 3000 };
    expect(await sharpnessOf(photo().jpeg())).toBeGreaterThan(0.5);
    expect(await sharpnessOf(photo().jpeg(), { large })).toBeGreaterThan(0.5);
  });

  test.each([1, 2, 13, 600])('a blank picture of %i pixels has none', async (side) => {
    expect(await qualityOf(drawn(ground('white'), side).png())).toEqual({
      sharpness: 0,
      whiteBackground: 1,
    });
  });
});

describe('a white background', () => {
  const white = ground('white');

  test.each([
    ['pure white', white + PRODUCT],
    ['a product that touches every edge', `${white}<circle cx="50" cy="50" r="52" fill="#b33"/>`],
    ['a model cropped at the waist', `${white}<path d="M5 100L30 10h40l25 90z" fill="#246"/>`],
    ['a box as tall as the picture', `${white}<rect x="20" width="60" height="100" fill="#246"/>`],
  ])('is found with %s', async (_, shapes) => {
    const { whiteBackground } = await qualityOf(drawn(shapes).jpeg({ quality: 60 }));
    expect(whiteBackground).toBeGreaterThan(0.5);
  });

  test('is found with transparency', async () => {
    expect((await qualityOf(drawn(PRODUCT).png())).whiteBackground).toBe(1);
  });

  test.each([
    ['light gray', ground('#f3f3f3') + PRODUCT],
    ['cream', ground('#fffdf0') + PRODUCT],
    ['a white wall above a floor', `${white}<rect y="80" width="100" height="20" fill="#a85"/>`],
    ['a frame', `${white}<rect width="100" height="100" fill="none" stroke="black"/>${PRODUCT}`],
    ['a scene in a thin white frame', `${white}<rect x="1" y="1" width="98" height="98"/>`],
    ['a scene between white bars', `${white}<rect y="15" width="100" height="70" fill="#583"/>`],
  ])('is not found with %s', async (_, shapes) => {
    expect((await qualityOf(drawn(shapes).jpeg())).whiteBackground).toBeLessThan(0.5);
  });
});

test('an animation is not measured', async () => {
  const frames = await Promise.all(['red', 'blue'].map((it) => drawn(ground(it), 20).toBuffer()));
  const { quality, renditions } = await read(
    await sharp(frames, { join: { animated: true } })
      .gif()
      .toBuffer(),
  );
  expect(renditions).not.toHaveLength(0);
  expect(quality).toBeUndefined();
});
