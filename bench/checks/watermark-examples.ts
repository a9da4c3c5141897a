import { previewOf } from '../tagging-model.ts';
import { chanceFrom } from './chance.ts';
import { FOR_FITTING, MARK_KINDS, withMark, type MarkKind } from './marks.ts';
import { photosFor } from './photos.ts';
import { cropOf, cutOut, withPrint } from './scenes.ts';

export interface Example {
  picture: Buffer;
  mark?: MarkKind;
}

/** Corner marks are the hardest to see, so there are more of them. */
const MARKS: MarkKind[] = [...MARK_KINDS, 'corner'];

/** Each marked picture is also there unmarked, so that only the mark tells them apart. */
export async function* watermarkExamples(samples: string): AsyncGenerator<Example> {
  let marked = 0;
  for (const [index, { file, name, isProduct }] of (
    await photosFor('fitting', samples)
  ).entries()) {
    const [chance, whole] = [chanceFrom(name), await previewOf(file)];
    const views: [picture: Buffer, marks: number][] = [];
    if (isProduct) {
      views.push([whole, index % 4 === 0 ? 0 : 1]);
      if (index % 8 === 0) views.push([await cutOut(whole, chance), 2]);
      if (index % 8 === 4) views.push([await withPrint(whole, FOR_FITTING, chance), 1]);
    } else {
      views.push([whole, 3], [await withPrint(whole, FOR_FITTING, chance), 1]);
      for (let crop = 0; crop < 3; crop++) views.push([await cropOf(whole, chance), 2]);
    }
    for (const [picture, marks] of views) {
      yield { picture };
      for (let count = 0; count < marks; count++) {
        const mark = MARKS[marked++ % MARKS.length]!;
        yield { picture: await withMark(picture, mark, FOR_FITTING, chance), mark };
      }
    }
  }
}
