import { readFile } from 'node:fs/promises';
import { installedFile } from '../../installation.ts';
import { wordsFor, type Taxonomy, type Term } from '../../taxonomy/taxonomy.ts';
import { loadEncoders, type Encoders } from './clip-encoders.ts';
import type { ModelKind, Score, Scorer } from './model-kind.ts';
import { embedPhrases, type PhraseStore } from './phrase-embeddings.ts';
import { confidences } from './zero-shot.ts';

interface Prompt {
  phrase: string;
  label: string;
  term: string;
}

/** Scores a picture against the taxonomy's own terms, with no training. */
export const clip: ModelKind = {
  accepts: ({ model_type }) => model_type === 'clip',

  load: async (source, _config, taxonomy) =>
    clipScorer(await loadEncoders(source), source, taxonomy),
};

export async function clipScorer(
  encoders: Encoders,
  store: PhraseStore,
  taxonomy: Taxonomy,
): Promise<Scorer> {
  const prompts = taxonomy.terms.flatMap((term) => promptsFor(term, taxonomy));
  const background = await backgroundPhrases();
  const phrases = [...prompts.map(({ phrase }) => phrase), ...background];
  const vectors = await embedPhrases(phrases, encoders, store);
  await encoders.releaseText();

  return {
    vocabulary: [prompts, background],
    async score(pixels) {
      const embedding = await encoders.embedPicture(pixels);
      const all = vectors.map((vector) => dot(vector, embedding));
      const byPrompt = confidences(all.slice(0, prompts.length), all.slice(prompts.length));
      return { scores: bestForEachTerm(prompts, byPrompt), embedding: [...embedding] };
    },
  };
}

/** One for the name and each synonym. A word that several terms share gets its parent as a hint. */
function promptsFor(term: Term, taxonomy: Taxonomy): Prompt[] {
  const parent = term.levels.at(-2);
  return wordsFor(term).map((word) => {
    const needsHint = parent !== undefined && taxonomy.find(word).length > 1;
    const phrase = phraseFor(needsHint ? `${word}, a type of ${parent}` : word);
    return { phrase, label: term.name, term: term.path };
  });
}

/** CLIP learned from captions, and does better with a sentence than with a bare word. */
function phraseFor(subject: string): string {
  return `a photo of ${subject.toLowerCase()}.`;
}

async function backgroundPhrases(): Promise<string[]> {
  const text = await readFile(installedFile('data/background-words.txt'), 'utf8');
  const words = text.replace(/^#.*/gm, '').trim().split(/\s+/);
  return words.map(phraseFor);
}

function bestForEachTerm(prompts: Prompt[], byPrompt: number[]): Score[] {
  const best = new Map<string, Score>();
  for (const [index, { label, term }] of prompts.entries()) {
    const confidence = byPrompt[index] ?? 0;
    if (confidence > (best.get(term)?.confidence ?? 0)) best.set(term, { label, confidence, term });
  }
  return [...best.values()];
}

/** A plain loop, as it runs for every phrase on every picture. */
function dot(one: Float32Array, other: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < one.length; index++) sum += one[index]! * other[index]!;
  return sum;
}
