import { mkdir, open, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { FILES, readConfig } from './files.ts';
import { readSafetensors } from './safetensors.ts';
import { pictureTower, textTower } from './towers.ts';

const KEPT_FILES = [FILES.pixels, FILES.tokenizerConfig, FILES.tokenizer];

/** The files that a conversion reads. */
export const SOURCE_FILES = [FILES.config, ...KEPT_FILES, 'model.safetensors'];

/** Converts a folder of the original SigLIP files to a folder of `FILES`. */
export async function convert(from: string, into: string): Promise<void> {
  const save = (name: string, content: Uint8Array | string): Promise<void> =>
    writeFile(path.join(into, name), content, { flush: true });
  await mkdir(path.join(into, 'onnx'), { recursive: true });
  for (const name of KEPT_FILES) await save(name, await readFile(path.join(from, name)));

  const config = await readConfig(from);
  const weights = await open(path.join(from, 'model.safetensors'));
  try {
    const read = await readSafetensors(weights);
    await save(FILES.pictures, await pictureTower(read, config.vision_config));
    await save(FILES.texts, await textTower(read, config.text_config));
    const [logScale = 0] = (await read('logit_scale')).values;
    const [bias = 0] = (await read('logit_bias')).values;
    await save(FILES.config, JSON.stringify({ ...config, logits: { logScale, bias } }));
  } finally {
    await weights.close();
  }
}
