import type { Decoder } from './decoder.ts';

type LoadDecoder = () => Promise<Decoder>;

/** A decoder is loaded by the child process that needs it, never by the worker. */
const DECODERS: [types: RegExp, load: LoadDecoder][] = [
  [/^image\/(jpeg|a?png|webp|gif|avif|tiff)$/, () => import('./raster.ts')],
  [/^image\/svg\+xml$/, () => import('./svg.ts')],
];

export function decoderFor(type: string): LoadDecoder | undefined {
  return DECODERS.find(([types]) => types.test(type))?.[1];
}
