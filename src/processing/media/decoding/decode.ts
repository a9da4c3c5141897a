import bytes from 'bytes';
import { messageOf } from '../../../platform/errors.ts';
import type { Metadata } from '../../../platform/metadata.ts';
import { pixelQualityOf, type PixelQuality } from '../../quality/pixel-quality.ts';
import {
  NoPreviewError,
  type DecodeLimits,
  type Decoder,
  type Source,
} from '../decoders/decoder.ts';
import type { RenditionProfile } from '../rendition-profile.ts';
import { COLOR_SAMPLES, colorsOf } from './colors.ts';
import { fingerprintOf } from './fingerprint.ts';
import { renditionSize, workingSize } from './geometry.ts';
import { makeRendition, type Rendition } from './renditions.ts';

export interface DecodeRequest {
  file: string;
  type: string;
  renditions: Record<string, RenditionProfile>;
}

export interface Decoded {
  width: number | null;
  height: number | null;
  properties: Metadata;
  embedded?: Metadata;
  text: string | null;
  fingerprint?: string;
  quality?: PixelQuality;
  renditions: Rendition[];
  warnings: string[];
}

/** The partial result to use if the decoder process dies, and what it was working on. */
export interface Progress {
  decoded: Decoded;
  making: 'preview' | 'searchable text';
}

type Request = DecodeRequest & DecodeLimits;
type Warn = (warning: string) => void;

export function nothingDecoded(): Decoded {
  return { width: null, height: null, properties: {}, text: null, renditions: [], warnings: [] };
}

/** Decodes a file once, and makes its renditions and colours from those pixels. */
export async function decode(
  decoder: Decoder,
  request: Request,
  report: (progress: Progress) => void,
): Promise<Decoded> {
  const decoded = nothingDecoded();
  const warn = (message: string): void => {
    const warning = sentence(message, request.file);
    if (!decoded.warnings.includes(warning)) decoded.warnings.push(warning);
  };

  let source: Source | undefined;
  try {
    report({ decoded, making: 'preview' });
    source = await decoder.open(request.file, request);
    const { width, height, properties } = source;
    Object.assign(decoded, { width: width || null, height: height || null, properties });
    decoded.embedded = await source.readFields?.(warn);
    report({ decoded, making: 'preview' });
    Object.assign(decoded, await draw(source, request, warn));
  } catch (error) {
    if (error instanceof NoPreviewError) {
      Object.assign(decoded.properties, error.properties);
      decoded.warnings.push(`No preview: ${error.message}`);
    } else {
      const cause = sentence(`the file could not be decoded: ${messageOf(error)}`, request.file);
      decoded.warnings.push(`No preview: ${cause} Export it again and upload that.`);
    }
  }

  try {
    if (source?.readText) {
      report({ decoded, making: 'searchable text' });
      decoded.text = await source.readText(warn);
    }
    return decoded;
  } finally {
    await source?.close?.();
  }
}

async function draw(
  source: Source,
  request: Request,
  warn: Warn,
): Promise<Pick<Decoded, 'properties' | 'renditions' | 'fingerprint' | 'quality'>> {
  const original = { ...source, ...source.drawable };
  const refusal = refusalOf(source, request) ?? refusalOf(original, request);
  if (refusal) throw new NoPreviewError(refusal);

  const size = workingSize(original, [
    ...Object.values(request.renditions),
    { width: COLOR_SAMPLES, height: COLOR_SAMPLES, fit: 'inside' },
  ]);
  const pixels = await source.draw(size, warn);

  const renditions: Rendition[] = [];
  for (const [name, profile] of Object.entries(request.renditions)) {
    renditions.push(await makeRendition(name, pixels, renditionSize(original, profile), profile));
  }
  const fingerprint = await fingerprintOf(pixels);
  const properties = { ...source.properties, ...colorsOf(pixels) };
  return { properties, renditions, fingerprint, quality: await pixelQualityOf(pixels) };
}

function refusalOf(source: Source, limits: DecodeLimits): string | undefined {
  const { width, height, isVector, memory = 0 } = source;
  if (!isVector && width * height > limits.maxMegapixels * 1e6) {
    return (
      `${width} × ${height} pixels is over the limit of ${limits.maxMegapixels} ` +
      'megapixels. Upload a smaller copy, or raise media.maxMegapixels.'
    );
  }
  if (memory > limits.maxDecodeMemory) {
    return (
      `decoding would take about ${bytes(memory)} of memory, over the limit of ` +
      `${bytes(limits.maxDecodeMemory)}. Upload a smaller copy, or raise media.maxDecodeMemory.`
    );
  }
  return undefined;
}

/**
 * Tidies an error message. libvips reports a line for every broken tile, and includes the file's
 * storage path.
 */
function sentence(message: string, file: string): string {
  const [firstLine = ''] = message.replaceAll(file, 'the file').split('\n', 1);
  return `${firstLine.slice(0, 300).replace(/[\s.:]+$/, '')}.`;
}
