import sharp from 'sharp';
import type { Chance } from './chance.ts';

/** What marks are made of. The fit and the benchmark share no font, word or emblem. */
export interface Lettering {
  fonts: string[];
  words: string[];
  /** SVG shapes that fill the square from -1 to 1. */
  emblems: string[];
}

export const FOR_FITTING: Lettering = {
  fonts: [
    ...['Liberation Sans', 'Liberation Sans Narrow', 'Liberation Serif', 'Liberation Mono'],
    ...['Open Sans', 'URW Gothic', 'URW Bookman', 'Dancing Script'],
  ],
  words: [
    ...['SAMPLE', 'PROOF', 'PREVIEW', 'DO NOT COPY', 'Copyright', 'Demo', 'photobank', 'imagio'],
    ...['stockvault', 'PixMarket', 'fotoline', 'Visua Images', 'snapstock', 'Brightframe', 'kuvat'],
    ...['© Anna Berg', '© 2019 J. Okafor', 'Tom Reyes Photography', '© Studio Nine', 'Mei Lin'],
    ...['www.bestdeals.com', 'shop24.net', '@lenas_kitchen', 'TradeKing Ltd', 'bildwerk.de'],
    ...['All rights reserved', 'ACME', 'Nordlicht', '456RF', 'picfair media', 'ZENITH', 'okapi'],
  ],
  emblems: [
    '<circle r=".9" fill="none" stroke-width=".2"/><circle r=".4" stroke="none"/>',
    '<path d="M-1-.5h.5l.2-.3h.6l.2.3h.5v1.3h-2z" fill="none" stroke-width=".16"/><circle cy=".15" r=".35" stroke="none"/>',
    '<path d="M0-1L1 0 0 1-1 0z" stroke="none"/>',
    '<path d="M0 0a.2.2 0 0 1 .4 0 .4.4 0 0 1-.8 0 .6.6 0 0 1 1.2 0 .8.8 0 0 1-1.6 0" fill="none" stroke-width=".14"/>',
    '<path d="M0-1L.6.8-.95-.3H.95L-.6.8z" stroke="none"/>',
  ],
};

export const FOR_JUDGING: Lettering = {
  fonts: ['DejaVu Sans', 'DejaVu Serif', 'DejaVu Sans Condensed', 'P052', 'Z003'],
  words: [
    ...['LensHouse', 'archivio', 'UNLICENSED', '© Priya Nair', 'www.megamart.co', 'shutterbox'],
    ...['Halcyon Pictures', 'DRAFT', '© Marco Villa 2021', 'clipdepot'],
  ],
  emblems: [
    '<path d="M-.5-.87h1L1 0 .5.87h-1L-1 0z" fill="none" stroke-width=".22"/>',
    '<path d="M-1 .8L-.3-.8.1.1.4-.4 1 .8z" stroke="none"/>',
  ],
};

interface Canvas {
  width: number;
  height: number;
  chance: Chance;
  /** The font size at which the words take this share of the picture's width. */
  sizeFor: (share: number) => number;
  text: (x: number, y: number, size: number, anchor?: string) => string;
  emblem: (x: number, y: number, radius: number) => string;
}

/** How each kind is laid out, and the range of its opacity. Small marks are drawn more boldly. */
const KINDS = {
  tiled: { draw: tiled, opacity: [0.25, 0.6] },
  diagonal: { draw: diagonal, opacity: [0.3, 0.7] },
  central: { draw: central, opacity: [0.3, 0.8] },
  corner: { draw: corner, opacity: [0.6, 1] },
  bar: { draw: bar, opacity: [0.7, 1] },
  logo: { draw: logo, opacity: [0.4, 0.9] },
} as const;

export type MarkKind = keyof typeof KINDS;
export const MARK_KINDS = Object.keys(KINDS) as MarkKind[];

export async function withMark(
  picture: Buffer,
  kind: MarkKind,
  { fonts, words, emblems }: Lettering,
  chance: Chance,
): Promise<Buffer> {
  const { width, height } = await sharp(picture).metadata();
  const { channels } = await sharp(picture).resize(32).stats();
  const [word, shape] = [chance.oneOf(words), chance.oneOf(emblems)];
  // Nobody marks a white picture in white.
  const light = channels[1]!.mean > 185 ? ['#666', '#888'] : ['white', 'white', 'white', '#ddd'];
  const color = chance.oneOf([...light, ...light, 'black', '#d22', '#15b']);
  const outline = chance.oneOf(['none', 'none', '#444']);
  const canvas: Canvas = {
    width,
    height,
    chance,
    sizeFor: (share) => (share * width) / (0.56 * Math.max(word.length, 7)),
    text: (x, y, size, anchor = 'middle') =>
      `<text x="${x}" y="${y}" font-size="${size}" text-anchor="${anchor}" stroke="${outline}"
        stroke-width="${size / 40}">${word}</text>`,
    emblem: (x, y, radius) =>
      `<g transform="translate(${x} ${y}) scale(${radius})" stroke="${color}">${shape}</g>`,
  };
  const { draw, opacity } = KINDS[kind];
  const svg = `<svg width="${width}" height="${height}">
    <g fill="${color}" color="${color}" opacity="${chance.between(opacity[0], opacity[1])}"
      font-family="${chance.oneOf(fonts)}" font-weight="${chance.oneOf(['normal', 'bold'])}">
      ${draw(canvas)}</g></svg>`;
  return sharp(picture)
    .composite([{ input: Buffer.from(svg) }])
    .jpeg({ quality: 80 })
    .toBuffer();
}

function tiled({ width, height, chance, sizeFor, text, emblem }: Canvas): string {
  const share = chance.between(0.16, 0.36);
  const [size, across] = [sizeFor(share), share * width * chance.between(1.3, 2)];
  const [down, hasEmblems] = [
    across * chance.between(0.4, 0.8),
    chance.oneOf([true, false, false]),
  ];
  const tiles: string[] = [];
  for (let row = 0, y = -height / 2; y < 1.5 * height; row++, y += down) {
    for (let x = ((row % 2) * across - width) / 2; x < 1.5 * width; x += across)
      tiles.push(hasEmblems && row % 2 ? emblem(x, y, size) : text(x, y, size));
  }
  const angle = chance.oneOf([0, -20, -30, -45, 30]);
  return `<g transform="rotate(${angle} ${width / 2} ${height / 2})">${tiles.join('')}</g>`;
}

function diagonal({ width, height, chance, sizeFor, text }: Canvas): string {
  const words = text(width / 2, height / 2, sizeFor(chance.between(0.6, 1.05)));
  const cross = `<path d="M0 0L${width} ${height}M${width} 0L0 ${height}" stroke="currentColor"
    stroke-width="${width / 400}"/>`;
  const angle = chance.between(20, 45) * chance.oneOf([-1, -1, 1]);
  return `<g transform="rotate(${angle} ${width / 2} ${height / 2})">${words}</g>
    ${chance.oneOf(['', '', cross])}`;
}

function central({ width, height, chance, sizeFor, text }: Canvas): string {
  return text(width / 2, height * chance.between(0.4, 0.75), sizeFor(chance.between(0.35, 0.85)));
}

function corner({ width, height, chance, sizeFor, text }: Canvas): string {
  const [size, margin] = [sizeFor(chance.between(0.2, 0.4)), width * chance.between(0.015, 0.04)];
  const y = chance.oneOf([height - margin, height - margin, margin + size]);
  return chance.oneOf([text(width - margin, y, size, 'end'), text(margin, y, size, 'start')]);
}

function bar({ width, height, chance, sizeFor, text }: Canvas): string {
  const thickness = height * chance.between(0.06, 0.11);
  const top = chance.oneOf([height - thickness, height - thickness, height * 0.66]);
  const [ground, ink] = chance.oneOf([
    ['black', 'white'],
    ['#555', 'white'],
    ['#247', 'white'],
    ['white', '#333'],
  ] as const);
  const [size, y] = [Math.min(thickness * 0.6, sizeFor(0.5)), top + thickness * 0.7];
  const id = `${chance.oneOf(['ID ', 'Image ID: ', '#', ''])}${Math.floor(chance.between(1e6, 1e9))}`;
  return `<rect y="${top}" width="${width}" height="${thickness}" fill="${ground}"/>
    <g fill="${ink}">${text(width * 0.03, y, size, 'start')}
    <text x="${width * 0.97}" y="${y}" font-size="${size * 0.6}" text-anchor="end">${id}</text></g>`;
}

function logo({ width, height, chance, sizeFor, text, emblem }: Canvas): string {
  const [x, y, share] = chance.oneOf([
    [0.5, 0.5, 0.5],
    [0.5, 0.5, 0.35],
    [0.82, 0.86, 0.26],
    [0.18, 0.16, 0.26],
  ] as const);
  const [size, radius] = [sizeFor(share), share * width * chance.between(0.15, 0.25)];
  return (
    emblem(x * width, y * height - radius, radius) + text(x * width, y * height + size * 1.1, size)
  );
}
