import { readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import decompressWoff2 from 'woff2-encoder/decompress';
import { installedFile } from '../../../../platform/installation.ts';
import { openScratch } from '../../../../platform/scratch.ts';
import { runProgram } from '../../programs/run-program.ts';
import type { Pixels, Size } from '../decoder.ts';
import { BYTES } from './load.ts';

export interface Font {
  family: string;
  data: Buffer;
}

/** How TrueType, OpenType and WOFF files begin. */
const SIGNATURES = ['\0\x01\0\0', 'true', 'OTTO', 'wOFF'];

/** The fonts that the drawing holds. For one that it only links to, or that is damaged, there is a warning. */
export async function fontsIn(markup: string, warnings: string[]): Promise<Font[]> {
  const fonts: Font[] = [];
  const missing = new Set<string>();
  for (const [, rule = ''] of markup.matchAll(/@font-face\s*\{([^{}]*)\}/g)) {
    const written = /font-family\s*:([^;]{1,200})/.exec(rule.replace(/&(quot|apos);|["']/g, ''));
    const family = Buffer.from(written?.[1]?.trim() ?? '', BYTES).toString();
    const data = await firstFontIn(rule);
    if (data) fonts.push({ family, data });
    else if (rule.includes('url(')) missing.add(family);
  }
  for (const family of [...missing]
    .filter((it) => !fonts.some((font) => font.family === it))
    .slice(0, 5))
    warnings.push(
      `The font ${family} is not in the file, or cannot be read, so the preview may show another. ` +
        'Embed it, or convert the text to outlines',
    );
  if (/@import\b/.test(markup) && /<text\b/.test(markup))
    warnings.push(
      'The drawing links to a style sheet, so the preview may show another font. ' +
        'Embed the font, or convert the text to outlines',
    );
  return fonts;
}

async function firstFontIn(rule: string): Promise<Buffer | undefined> {
  for (const [, encoded = ''] of rule.matchAll(/;base64,([\w+/=\s]+)/g)) {
    const data = Buffer.from(encoded, 'base64');
    const signature = data.toString(BYTES, 0, 4);
    if (SIGNATURES.includes(signature)) return data;
    // The FreeType that comes with sharp cannot read WOFF2.
    const unpacked = signature === 'wOF2' && (await decompressWoff2(data).catch(() => undefined));
    if (unpacked) return Buffer.from(unpacked);
  }
  return undefined;
}

/**
 * librsvg ignores `@font-face` and asks fontconfig, which keeps its fonts for the life of a process. So a
 * process is started for this drawing alone, and no other drawing can get its fonts.
 */
export async function drawWithFonts(markup: string, fonts: Font[], size: Size): Promise<Pixels> {
  const scratch = await openScratch(
    path.join(tmpdir(), `millrace-fonts-${process.getuid?.() ?? 0}`),
  );
  const at = (name: string): string => path.join(scratch.folder, name);
  try {
    for (const [index, { data }] of fonts.entries()) await writeFile(at(`font-${index}`), data);
    await writeFile(at('fonts.conf'), fontConfiguration(scratch.folder, fonts));
    await writeFile(at('drawing'), markup, BYTES);
    const { stderr } = await runProgram(process.execPath, [
      installedFile('dist/src/processing/media/decoders/svg/fonts-process.js'),
      ...[scratch.folder, String(size.width), String(size.height)],
    ]);
    const data = await readFile(at('pixels')).catch((cause: unknown) => {
      throw new Error(stderr || 'its fonts could not be drawn', { cause });
    });
    return { ...size, channels: 4, data };
  } finally {
    await scratch.remove();
  }
}

/** A drawing calls a font by a name of its own, and not by the one inside the font. */
function fontConfiguration(folder: string, fonts: Font[]): string {
  const text = (value: string): string => value.replace(/[&<]/g, (it) => `&#${it.charCodeAt(0)};`);
  const names = fonts.map(
    ({ family }, index) => `<match target="scan">
      <test name="file"><string>${text(path.join(folder, `font-${index}`))}</string></test>
      <edit name="family" mode="assign_replace"><string>${text(family)}</string></edit>
    </match>`,
  );
  const system = process.env.FONTCONFIG_FILE ?? '/etc/fonts/fonts.conf';
  return `<fontconfig>
    <dir>${text(folder)}</dir><cachedir>${text(path.join(folder, 'cache'))}</cachedir>
    <include ignore_missing="yes">${text(system)}</include>${names.join('')}
  </fontconfig>`;
}
