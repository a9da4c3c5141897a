import { existsSync } from 'node:fs';
import { copyFile, mkdir, open, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { cacheFolder } from '../../src/platform/installation.ts';
import { DEFAULT_HUB } from '../../src/processing/tagging/local/hub.ts';
import { download } from '../../src/processing/tagging/local/siglip/download.ts';
import { FILES, readConfig } from '../../src/processing/tagging/local/siglip/files.ts';
import { RELEASES } from '../../src/processing/tagging/local/siglip/releases.ts';
import { readSafetensors } from '../../src/processing/tagging/local/siglip/safetensors.ts';
import { pictureTower, type Multiply } from '../../src/processing/tagging/local/siglip/towers.ts';

const WEIGHTS = 'model.safetensors';

const multiplyIn32Bits: Multiply = (graph, input, { values, shape }, bias) => {
  const matrix = graph.apply('Transpose', [graph.constant(values, shape)]);
  return graph.apply('Add', [graph.apply('MatMul', [input, matrix]), graph.constant(bias)]);
};

/**
 * Gives a folder with the picture tower as its makers publish it: every weight in 32 bits, and plain matrix products.
 * A folder that holds only Millrace's conversion has none.
 */
export async function stockModelOf(model: string): Promise<string | undefined> {
  const folder = path.join(cacheFolder('bench'), encodeURIComponent(model));
  const tower = path.join(folder, FILES.pictures);
  if (existsSync(tower)) return folder;
  await mkdir(path.dirname(tower), { recursive: true });

  const release = RELEASES.get(model);
  const hub = process.env.HF_ENDPOINT ?? DEFAULT_HUB;
  for (const file of release?.files ?? [])
    await download(`${hub}/${model}/resolve/${release?.revision}`, file, folder, () => {});
  const published = release ? folder : model;
  if (!existsSync(path.join(published, WEIGHTS))) return undefined;
  if (!release) await copyFile(path.join(model, FILES.pixels), path.join(folder, FILES.pixels));

  const { vision_config: config } = await readConfig(published);
  const weights = await open(path.join(published, WEIGHTS));
  const graph = await pictureTower(await readSafetensors(weights), config, multiplyIn32Bits);
  await weights.close();
  await writeFile(`${tower}.partial`, graph);
  await rename(`${tower}.partial`, tower);
  return folder;
}
