import sharp from 'sharp';
import { serve } from '../../../platform/isolation/serve.ts';
import type { DecodeLimits, Decoder } from '../decoders/decoder.ts';
import { decoderFor } from '../decoders/registry.ts';
import { resize, type ResizeRequest } from '../resize.ts';
import { decode, type Decoded, type DecodeRequest } from './decode.ts';

// No cache or threads: each file is read once, and the pool already has a process for each core.
sharp.cache(false);
sharp.concurrency(1);

// Block these loaders, because libvips picks one from the bytes, whatever type we detected.
sharp.block({ operation: ['VipsForeignLoadSvgFile', 'VipsForeignLoadVips'] });

const service = {
  async decode(
    request: DecodeRequest & DecodeLimits,
    report: (progress: unknown) => void,
  ): Promise<Decoded> {
    return decode(await loadDecoder(request.type), request, report);
  },

  async resize(request: ResizeRequest): Promise<Buffer> {
    return resize(await loadDecoder(request.type), request);
  },
};

function loadDecoder(type: string): Promise<Decoder> {
  const load = decoderFor(type);
  if (!load) throw new Error(`No decoder is registered for ${type}.`);
  return load();
}

export type DecoderService = typeof service;

serve(service);
