import { loadSvg } from './load.ts';

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** The root's tag, or a comment that may hold something like it. */
const ROOT_OR_COMMENT = /<!--[^]*?(?:-->|$)|<svg\s(?:[^<>"']|"[^"<]*"|'[^'<]*')*>/g;
const SIDE = /\s(?:width|height)\s*=\s*(?:"[^"]*"|'[^']*')/g;
const PROBE_PIXELS = 1024;
/** How far from the origin the drawing is looked for, in multiples of its own size. */
const REACHES = [2, 16, 128];

/**
 * An SVG with no size is given that of its drawing. librsvg tells how large the drawing is, but not where,
 * so it is found by drawing ever more of the plane.
 */
export async function withViewBox(markup: string): Promise<string> {
  const root = rootOf(markup);
  if (!root || hasSize(root[0])) return markup;
  // Percentages keep the meaning that they have in a browser, whose default size this is.
  const inner = root[0]
    .replace(SIDE, '')
    .replace(/\soverflow\s*=\s*("[^"]*"|'[^']*')/, '')
    .replace('<svg', '<svg width="300" height="150" overflow="visible"');
  const showing = ({ x, y, width, height }: Box): string =>
    `${markup.slice(0, root.index)}<svg xmlns="http://www.w3.org/2000/svg" viewBox="${x} ${y} ${width} ${height}">` +
    `${inner}${markup.slice(root.index + root[0].length)}</svg>`;

  const { width, height } = await loadSvg(markup).metadata();
  for (const reach of REACHES.map((times) => times * Math.max(width, height, 150))) {
    const plane = { x: -reach, y: -reach, width: 2 * reach, height: 2 * reach };
    const rough = await inkIn(showing(plane), plane);
    if (!rough || touchesEdge(rough, plane)) continue;
    return showing((await inkIn(showing(rough), rough)) ?? rough);
  }
  return markup;
}

function rootOf(markup: string): RegExpExecArray | undefined {
  for (const found of markup.matchAll(ROOT_OR_COMMENT))
    if (found[0].startsWith('<svg')) return found;
  return undefined;
}

function hasSize(root: string): boolean {
  const has = (side: string): boolean =>
    new RegExp(`[\\s;"']${side}\\s*[=:]\\s*["']?\\s*[\\d.]+(?![\\d.%])`).test(root);
  return /\sviewBox\s*=/.test(root) || (has('width') && has('height'));
}

function touchesEdge(ink: Box, plane: Box): boolean {
  const edge = (plane.width / 2) * (1 - 1 / PROBE_PIXELS);
  return Math.max(-ink.x, -ink.y, ink.x + ink.width, ink.y + ink.height) >= edge;
}

/** The part of `box` in which anything is drawn. */
async function inkIn(markup: string, box: Box): Promise<Box | undefined> {
  const { data, info } = await loadSvg(markup)
    .resize(PROBE_PIXELS, PROBE_PIXELS, { fit: 'inside' })
    .extractChannel('alpha')
    .raw()
    .toBuffer({ resolveWithObject: true });
  let [left, top, right, bottom] = [Infinity, Infinity, 0, 0];
  for (let at = 0; at < data.length; at++) {
    if (data[at] === 0) continue;
    const [x, y] = [at % info.width, Math.floor(at / info.width)];
    [left, right] = [Math.min(left, x), Math.max(right, x + 1)];
    [top, bottom] = [Math.min(top, y), y + 1];
  }
  if (right === 0) return undefined;
  const [across, down] = [box.width / info.width, box.height / info.height];
  return {
    x: box.x + left * across,
    y: box.y + top * down,
    width: (right - left) * across,
    height: (bottom - top) * down,
  };
}
