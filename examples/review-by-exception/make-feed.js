// Makes a vendor's feed of drawn products, with a configuration that checks them. It needs no model.
// Usage: node examples/review-by-exception/make-feed.js FOLDER [PICTURES]
import { Buffer } from 'node:buffer';
import console from 'node:console';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import process from 'node:process';
import sharp from 'sharp';

const [folder, size = '250'] = process.argv.slice(2);
const count = Number(size);
if (!folder || !Number.isInteger(count) || count < 1) {
  console.error('Give a folder, and optionally how many pictures to make.');
  process.exit(2);
}

/** An error rate under 2% takes 189 checks. The draw is random, so this aims higher. */
const SPOT_CHECKS = 240;
const COLOURS = { Red: '#d7372d', Green: '#3f9654', Blue: '#3673cf', Orange: '#ee8326' };
const SHAPES = {
  mug: 'M100 70h100v20h40v70h-40v20H100zM200 108v34h22v-34z',
  bottle: 'M148 30h24v45l20 25v110h-64V100l20-25z',
  tent: 'M160 50l100 140H60zM160 120l-25 70h50z',
  lamp: 'M130 40h60l30 80h-54v70h34v14h-80v-14h34v-70h-54z',
  kayak: 'M30 120q130-60 260 0q-130 60-260 0zM135 110v20h50v-20z',
};
const pick = (choices, at) => Object.entries(choices)[at % Object.keys(choices).length];

mkdirSync(path.join(folder, 'pictures'), { recursive: true });
const rows = ['id,url,title'];
for (let at = 1; at <= count; at++) {
  const [[colour, fill], [product, outline]] = [pick(COLOURS, at), pick(SHAPES, at)];
  // A bar code makes each file different.
  const bars = [...at.toString(2)].map(
    (bit, place) => `<rect x="${12 + 7 * place}" y="216" width="${2 + 3 * bit}" height="16"/>`,
  );
  const drawing = `<svg xmlns="http://www.w3.org/2000/svg" width="640" height="480" viewBox="0 0 320 240">
    <rect width="320" height="240" fill="white"/>${bars.join('')}
    <path d="${outline}" fill="${fill}" fill-rule="evenodd" stroke="black"/></svg>`;
  const picture = sharp(Buffer.from(drawing));
  // Of each hundred, two are blurred and one is too small.
  if ([13, 62].includes(at % 100)) picture.blur(8);
  if (at % 100 === 39) picture.resize(320);
  await picture.jpeg().toFile(path.join(folder, 'pictures', `SKU-${at}.jpg`));
  rows.push(`SKU-${at},SKU-${at}.jpg,${colour} ${product}`);
}

writeFileSync(path.join(folder, 'vendor.csv'), `${rows.join('\n')}\n`);
writeFileSync(
  path.join(folder, 'millrace.yaml'),
  `tagging: none
feeds:
  vendor: { sources: [./vendor.csv], files: ./pictures, approval: auto }
checks:
  large: { require: { metadata: { width: '>=600' } }, otherwise: reject }
  sharp: { require: { quality: { sharpness: '>=0.5' } } }
spotChecks: { share: ${Math.min(1, SPOT_CHECKS / count).toPrecision(2)}, maxErrorRate: 0.02 }
`,
);
console.log(`Wrote ${count} pictures, vendor.csv and millrace.yaml to ${folder}.`);
