import { readFile, stat } from 'node:fs/promises';
import type { Source } from './decoder.ts';
import { pixelsOf } from './pixels.ts';
import { drawWithFonts, fontsIn } from './svg/fonts.ts';
import { BYTES, loadSvg } from './svg/load.ts';
import { withVariablesFilledIn } from './svg/variables.ts';
import { withViewBox } from './svg/view-box.ts';

const MAX_MEGABYTES = 50;

export async function open(file: string): Promise<Source> {
  if ((await stat(file)).size > MAX_MEGABYTES * 2 ** 20) {
    throw new Error(`the limit for an SVG is ${MAX_MEGABYTES} MB`);
  }
  const warnings: string[] = [];
  const markup = await withViewBox(withVariablesFilledIn(await readFile(file, BYTES), warnings));
  const { width, height } = await loadSvg(markup).metadata();
  if (hasHtmlText(markup))
    warnings.push(
      'The preview lacks the text that the drawing holds as HTML. Export it with SVG text or outlines',
    );

  return {
    width,
    height,
    properties: { colorSpace: 'RGB' },
    isVector: true,
    async draw(size, warn) {
      const fonts = await fontsIn(markup, warnings);
      for (const warning of warnings) warn(warning);
      return fonts.length > 0
        ? drawWithFonts(markup, fonts, size)
        : pixelsOf(loadSvg(markup), size);
    },
  };
}

/** Only a browser can lay out HTML. In a `switch`, the drawing has SVG to show in its place. */
function hasHtmlText(markup: string): boolean {
  const objects = markup.matchAll(
    /(<switch\b[^<>]*>\s*)?<foreignObject\b[^<>]*(?<!\/)>([^]*?)(?:<\/foreignObject>|$)/g,
  );
  return [...objects].some(
    ([, choice, html = '']) => !choice && html.replace(/<[^<>]*>/g, '').trim() !== '',
  );
}
