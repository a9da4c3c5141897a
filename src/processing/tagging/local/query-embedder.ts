import type { PictureQuery } from '../tagger.ts';
import type { Model } from './open-model.ts';
import { meansPeople, PEOPLE_PHRASES, peopleQuestion } from '../scoring/people.ts';

/** Returns a function that turns a search text into the vector that pictures are compared with. */
export function queryEmbedder(model: Model): (text: string) => Promise<PictureQuery> {
  const { matches, people } = model.calibration;
  let question: Float32Array | undefined;
  return async (text) => {
    if (meansPeople(text)) {
      question ??= peopleQuestion(await model.embedTexts(PEOPLE_PHRASES));
      return {
        model: model.id,
        vector: question,
        good: people.even,
        weak: people.even - 1 / people.slope,
      };
    }
    const [vector = new Float32Array()] = await model.embedTexts([text]);
    return { model: model.id, vector, ...matches };
  };
}
