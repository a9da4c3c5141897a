import { execFileSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { expect, test } from '@jest/globals';
import { installedFile } from '../../../src/platform/installation.ts';
import { convert } from '../../../src/processing/tagging/local/siglip/convert.ts';
import { dot } from '../../../src/processing/tagging/vectors.ts';
import { scene } from '../../support/pictures.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { writeTinySiglip } from './tiny-siglip.ts';

test('the quicker operations give nearly the embedding of the converted ones', async () => {
  const [published, converted] = [scratchFolder(), scratchFolder()];
  writeTinySiglip(published);
  await convert(published, converted);

  // ONNX Runtime does not work inside Jest.
  const tower = installedFile('dist/src/processing/tagging/local/siglip/picture-tower.js');
  const script = `import { buffer } from 'node:stream/consumers';
    import { openPictureTower } from '${pathToFileURL(tower)}';
    const [folder, picture, embeddings] = [process.argv[1], await buffer(process.stdin), []];
    for (const prepare of [undefined, (graph) => graph])
      embeddings.push([...(await (await openPictureTower(folder, 1, prepare)).embed(picture))]);
    console.log(JSON.stringify(embeddings));`;
  const input = await scene({ width: 64 }).png().toBuffer();
  const [quick, plain] = JSON.parse(
    execFileSync(process.execPath, ['--input-type=module', '-e', script, converted], { input }),
  );
  expect(quick).not.toEqual(plain);
  expect(1 - dot(quick, plain)).toBeLessThan(0.001);
});
