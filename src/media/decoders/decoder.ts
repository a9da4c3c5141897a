import type { Metadata } from '../../metadata/metadata.ts';

export interface Size {
  width: number;
  height: number;
}

/** Upright sRGB, a byte a channel, with alpha not premultiplied. */
export interface Pixels extends Size {
  channels: 3 | 4;
  data: Buffer;
}

/** An opened file. Its size is as displayed. */
export interface Source extends Size {
  properties: Metadata;
  text?: string;
  /** Sharp at any size, so it may be enlarged and no pixel limit applies. */
  isVector: boolean;
  /** Roughly the bytes that drawing needs, if it cannot go a strip at a time. */
  memory?: number;
  /** Called at most once, with the size of the largest rendition. */
  draw(size: Size, warn: (warning: string) => void): Promise<Pixels>;
}

/** Runs in a child process. Whatever it throws is taken to be the file's fault. */
export interface Decoder {
  /** Reads only as much as it takes to know the size, so that limits can refuse the file quickly. */
  open(file: string, maxMemory: number): Promise<Source>;
}
