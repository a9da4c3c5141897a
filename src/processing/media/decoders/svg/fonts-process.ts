import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';

// Draws one SVG with the fonts that `drawWithFonts` has put beside it.

const [folder = '', width, height] = process.argv.slice(2);
// These are read when sharp is loaded. On macOS, Pango would otherwise ask the system for fonts.
process.env.FONTCONFIG_FILE = path.join(folder, 'fonts.conf');
process.env.PANGOCAIRO_BACKEND = 'fontconfig';
const { BYTES, loadSvg } = await import('./load.ts');
const { pixelsOf } = await import('../pixels.ts');

const drawing = loadSvg(await readFile(path.join(folder, 'drawing'), BYTES)).ensureAlpha();
const { data } = await pixelsOf(drawing, { width: Number(width), height: Number(height) });
await writeFile(path.join(folder, 'pixels'), data);
