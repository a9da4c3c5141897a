import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { chunks } from '../../../platform/chunks.ts';
import { percentReporter, type Report } from './progress.ts';
import type { TextTower } from './siglip/text-tower.ts';

const BATCH_SIZE = 16;

/** Embedding a large taxonomy takes minutes, so save regularly to lose little in a restart. */
const SAVE_EVERY = 32 * BATCH_SIZE;

type Embeddings = Map<string, Float32Array>;

/**
 * An embedding for each phrase. They are kept in `file`, so only a taxonomy's new phrases cost time.
 */
export async function embedPhrases(
  phrases: string[],
  file: string,
  openTower: () => Promise<TextTower>,
  report: Report,
): Promise<Float32Array[]> {
  const known = await readFile(file)
    .then((bytes) => deserialize(bytes) as Embeddings)
    .catch((): Embeddings => new Map());

  const missing = [...new Set(phrases)].filter((phrase) => !known.has(phrase));
  if (missing.length > 0) {
    const reportShare = percentReporter(report, 'reading the taxonomy');
    const tower = await openTower();
    try {
      let done = 0;
      for (const batch of chunks(missing, BATCH_SIZE)) {
        reportShare(done / missing.length);
        for (const [index, vector] of (await tower.embed(batch)).entries()) {
          known.set(batch[index]!, vector);
        }
        done += batch.length;
        if (done % SAVE_EVERY === 0 || done === missing.length) await trySaving(file, known);
      }
    } finally {
      await tower.close();
    }
  }
  return phrases.map((phrase) => known.get(phrase)!);
}

/** Errors are ignored. If the cache is full or read-only, the next start is just slower. */
async function trySaving(file: string, embeddings: Embeddings): Promise<void> {
  const partial = `${file}.${randomUUID()}`;
  try {
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(partial, serialize(embeddings), { flush: true });
    await rename(partial, file);
  } catch {
    await rm(partial, { force: true }).catch(() => {});
  }
}
