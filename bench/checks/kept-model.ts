import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { cacheFolder } from '../../src/platform/installation.ts';
import { openModel, type Model } from '../../src/processing/tagging/local/open-model.ts';

export interface ChecksOptions {
  samples: string;
  model: string;
  /** A folder for the pictures' embeddings, so that a second run is quick. */
  keep?: string;
}

export async function openKeptModel({ model: name, keep }: ChecksOptions): Promise<Model> {
  const source = { hub: process.env.HF_ENDPOINT, cache: cacheFolder('models'), threads: undefined };
  const model = await openModel({ model: name, ...source }, () => undefined);
  if (!keep) return model;
  const folder = path.join(keep, model.id);
  await mkdir(folder, { recursive: true });

  async function embedPicture(picture: Buffer): Promise<Float32Array> {
    const file = path.join(folder, createHash('sha256').update(picture).digest('hex'));
    if (!existsSync(file)) await writeFile(file, await model.embedPicture(picture));
    return new Float32Array(new Uint8Array(await readFile(file)).buffer);
  }
  return { ...model, embedPicture };
}
