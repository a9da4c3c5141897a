import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { messageOf } from '../../errors.ts';
import type { Encoders } from './clip-encoders.ts';
import type { ModelSource } from './model-source.ts';

const BATCH_SIZE = 32;
const REPORT_EVERY = 16 * BATCH_SIZE;

export type PhraseStore = Pick<ModelSource, 'cache' | 'fingerprint' | 'report'>;

/** An embedding for each phrase, computed once for a model and a vocabulary and kept on disk. */
export async function embedPhrases(
  phrases: string[],
  encoders: Encoders,
  source: PhraseStore,
): Promise<Float32Array[]> {
  const key = createHash('sha256').update(JSON.stringify([await source.fingerprint(), phrases]));
  const file = path.join(source.cache, '.phrases', key.digest('hex'));
  const cached = await readFile(file)
    .then((bytes) => deserialize(bytes) as Float32Array[])
    .catch(() => undefined);
  if (cached) return cached;

  const vectors: Float32Array[] = [];
  for (let done = 0; done < phrases.length; done += BATCH_SIZE) {
    if (done % REPORT_EVERY === 0) {
      source.report(`reading the taxonomy: ${done} of ${phrases.length} phrases`);
    }
    vectors.push(...(await encoders.embedTexts(phrases.slice(done, done + BATCH_SIZE))));
  }
  await save(file, vectors).catch((error: unknown) => {
    source.report(`unable to keep the taxonomy's embeddings for next time: ${messageOf(error)}`);
  });
  return vectors;
}

async function save(file: string, vectors: Float32Array[]): Promise<void> {
  const partial = `${file}.${randomUUID()}`;
  await mkdir(path.dirname(file), { recursive: true });
  try {
    await writeFile(partial, serialize(vectors), { flush: true });
    await rename(partial, file);
  } finally {
    await rm(partial, { force: true });
  }
}
