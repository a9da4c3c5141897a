import sharp from 'sharp';
import type { Chance } from './chance.ts';
import type { Lettering } from './marks.ts';

// Unmarked pictures of kinds that the samples have too few of.

const SIDE = 640;
const PRINTS = [
  ...['OPEN', 'Main Street', 'EXIT', 'Fresh Bread', 'SALE', 'Café Roma', 'No Parking', 'Oat Bran'],
  ...['Green Tea', 'NOVA', 'Shampoo', 'Dark Roast', 'Vitamin C', 'Aqua Pure', 'Crunchies'],
];
const PAINTS = ['#b22', '#164', '#138', '#e90', '#222', '#629', '#079', '#853'];

export async function cropOf(picture: Buffer, chance: Chance): Promise<Buffer> {
  const whole = await sharp(picture).metadata();
  const width = Math.round(whole.width * chance.between(0.5, 0.9));
  const height = Math.round(whole.height * chance.between(0.5, 0.9));
  const left = Math.floor(chance.between(0, whole.width - width));
  const top = Math.floor(chance.between(0, whole.height - height));
  return sharp(picture).extract({ left, top, width, height }).jpeg().toBuffer();
}

/** The middle of a photo, cut out on white. */
export function cutOut(picture: Buffer, chance: Chance): Promise<Buffer> {
  const [x, y] = [chance.between(0.22, 0.42) * SIDE, chance.between(0.3, 0.45) * SIDE];
  const hole = chance.oneOf([
    `m${-x} 0a${x} ${y} 0 1 0 ${2 * x} 0a${x} ${y} 0 1 0 ${-2 * x} 0`,
    `m${-x} ${-y}h${2 * x}v${2 * y}h${-2 * x}z`,
  ]);
  const outline = `M0 0H${SIDE}V${SIDE}H0zM${SIDE / 2} ${SIDE / 2}${hole}`;
  return drawnOn(picture, `<path fill="white" fill-rule="evenodd" d="${outline}"/>`);
}

/** A printed box on white, or a sign on a post in the photo. */
export function withPrint(picture: Buffer, { fonts }: Lettering, chance: Chance): Promise<Buffer> {
  const [paint, words] = [chance.oneOf(PAINTS), chance.oneOf(PRINTS)];
  const print = (y: number): string =>
    `<text y="${y}" font-family="${chance.oneOf(fonts)}" font-weight="bold" text-anchor="middle"
      font-size="${360 / Math.max(words.length, 6)}" fill="#f4f1e8">${words}</text>`;
  const box = `<rect width="${SIDE}" height="${SIDE}" fill="white"/>
    <g transform="translate(290 330) scale(${chance.between(0.9, 1.3)}) skewY(${chance.between(2, 8)})">
    <path d="M-130-180l70-40h260v360l-70 40h-260z" fill="${paint}"/>
    <path d="M130-180l70-40v360l-70 40z" opacity=".35"/>
    <path d="M-130-180l70-40h260l-70 40z" fill="white" opacity=".3"/>${print(-90)}
    <circle cy="30" r="65" fill="${chance.oneOf(PAINTS)}" stroke="white" stroke-width="5"/>
    <text y="155" font-size="22" fill="white" text-anchor="middle">Net weight 500 g</text></g>`;
  const sign = `<g transform="translate(${chance.between(150, 490)} ${chance.between(130, 380)})
    scale(${chance.between(0.6, 1.2)}) skewY(${chance.between(-12, 12)})">
    <rect x="-7" width="14" height="900" fill="#555"/>
    <rect x="-135" y="-55" width="280" height="120" rx="12" fill="#222"/>
    <rect x="-140" y="-60" width="280" height="120" rx="12" fill="${paint}" stroke="#ddd"
      stroke-width="5"/>${print(14)}</g>`;
  return drawnOn(picture, chance.oneOf([box, sign]));
}

function drawnOn(picture: Buffer, shapes: string): Promise<Buffer> {
  const input = Buffer.from(`<svg width="${SIDE}" height="${SIDE}">${shapes}</svg>`);
  return sharp(picture).resize(SIDE, SIDE).composite([{ input }]).jpeg().toBuffer();
}
