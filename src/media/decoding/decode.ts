import bytes from 'bytes';
import { messageOf } from '../../errors.ts';
import type { Metadata } from '../../metadata/metadata.ts';
import type { Decoder, Source } from '../decoders/decoder.ts';
import type { RenditionProfile } from '../rendition-profile.ts';
import { COLOR_SAMPLES, colorsOf } from './colors.ts';
import { renditionSize, workingSize } from './geometry.ts';
import { makeRendition, type Rendition } from './renditions.ts';

export interface DecodeRequest {
  file: string;
  type: string;
  renditions: Record<string, RenditionProfile>;
}

export interface DecodeLimits {
  maxMegapixels: number;
  maxDecodeMemory: number;
}

/** What is known of a file before any of it is drawn. */
export interface Facts {
  width: number | null;
  height: number | null;
  properties: Metadata;
  text: string | null;
}

export interface Decoded extends Facts {
  renditions: Rendition[];
  warnings: string[];
}

/** Decodes a file once, and makes its renditions and colours from those pixels. */
export async function decode(
  decoder: Decoder,
  request: DecodeRequest & DecodeLimits,
  onFacts: (facts: Facts) => void,
): Promise<Decoded> {
  let facts: Facts = { width: null, height: null, properties: {}, text: null };
  const tidy = (warning: string): string => sentence(warning, request.file);
  onFacts(facts);

  try {
    const source = await decoder.open(request.file, request.maxDecodeMemory);
    const { width, height, properties, text = null } = source;
    facts = { width, height, properties, text };
    onFacts(facts);

    const refusal = refusalOf(source, request);
    if (refusal) return { ...facts, renditions: [], warnings: [refusal] };

    const warnings: string[] = [];
    const size = workingSize(source, [
      ...Object.values(request.renditions),
      { width: COLOR_SAMPLES, height: COLOR_SAMPLES, fit: 'inside' },
    ]);
    const pixels = await source.draw(size, (warning) => warnings.push(tidy(warning)));

    const renditions: Rendition[] = [];
    for (const [name, profile] of Object.entries(request.renditions)) {
      renditions.push(await makeRendition(name, pixels, renditionSize(source, profile), profile));
    }
    return { ...facts, properties: { ...properties, ...colorsOf(pixels) }, renditions, warnings };
  } catch (error) {
    const warning = tidy(`No preview: the file could not be decoded: ${messageOf(error)}`);
    return { ...facts, renditions: [], warnings: [`${warning} Export it again and upload that.`] };
  }
}

function refusalOf(source: Source, limits: DecodeLimits): string | undefined {
  const { width, height, isVector, memory = 0 } = source;
  if (!isVector && width * height > limits.maxMegapixels * 1e6) {
    return (
      `No preview: ${width} × ${height} pixels is over the limit of ${limits.maxMegapixels} ` +
      'megapixels. Upload a smaller copy, or raise media.maxMegapixels.'
    );
  }
  if (memory > limits.maxDecodeMemory) {
    return (
      `No preview: decoding would take about ${bytes(memory)} of memory, over the limit of ` +
      `${bytes(limits.maxDecodeMemory)}. Upload a smaller copy, or raise media.maxDecodeMemory.`
    );
  }
  return undefined;
}

/** libvips reports a line for every broken tile, and names the path where the file is stored. */
function sentence(message: string, file: string): string {
  const [firstLine = ''] = message.replaceAll(file, 'the file').split('\n', 1);
  return `${firstLine.slice(0, 300).replace(/[\s.:]+$/, '')}.`;
}
