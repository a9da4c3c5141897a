import { readFile } from 'node:fs/promises';
import sharp from 'sharp';
import { previewOf } from '../tagging-model.ts';
import { BLUR_KINDS, blurred } from './blurs.ts';
import { chanceFrom } from './chance.ts';
import { FOR_JUDGING, MARK_KINDS, withMark } from './marks.ts';
import { photosFor } from './photos.ts';

/** The product photos are 348 pixels wide. */
export const LEAST_WIDTH = 320;

export interface FeedRecord {
  kind: 'clean' | 'blurred' | 'too small' | 'watermarked' | 'another picture';
  variety?: string;
  title: string;
  picture: Buffer;
}

/** Each held-out photo once as it is, and once with each fault. */
export async function* feedWithFaults(samples: string): AsyncGenerator<FeedRecord> {
  const photos = await photosFor('judging', samples);
  for (const [index, { file, name, title, subjects, isProduct }] of photos.entries()) {
    const [chance, original, preview] = [
      chanceFrom(name),
      await readFile(file),
      await previewOf(file),
    ];
    const variety = isProduct ? 'product' : 'scene';
    yield { kind: 'clean', variety, title, picture: original };

    const blur = BLUR_KINDS[index % BLUR_KINDS.length]!;
    yield { kind: 'blurred', variety: blur, title, picture: await blurred(preview, blur, chance) };

    const small = sharp(preview).resize(Math.floor(chance.between(120, LEAST_WIDTH)));
    yield { kind: 'too small', title, picture: await small.jpeg().toBuffer() };

    const mark = MARK_KINDS[index % MARK_KINDS.length]!;
    const marked = await withMark(preview, mark, FOR_JUDGING, chance);
    yield { kind: 'watermarked', variety: mark, title, picture: marked };

    if (subjects.length === 0) continue;
    const other = chance.oneOf(
      photos.filter((it) => !it.subjects.some((subject) => subjects.includes(subject))),
    );
    yield {
      kind: 'another picture',
      variety: isProduct && other.isProduct ? 'another grocery' : 'unrelated',
      title,
      picture: await readFile(other.file),
    };
  }
}
