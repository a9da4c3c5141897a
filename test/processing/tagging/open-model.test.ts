import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from '@jest/globals';
import { installedFile } from '../../../src/platform/installation.ts';
import { explainFailure } from '../../../src/processing/tagging/local/model-source.ts';
import { FILES } from '../../../src/processing/tagging/local/siglip/files.ts';
import { dot } from '../../../src/processing/tagging/vectors.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { EMBEDDING_LENGTH, writeStandInModel } from '../../support/stand-in-model.ts';
import { plain } from './taggers.ts';

/** Runs `use` in a process of its own, since ONNX Runtime refuses the arrays of Jest's sandbox. */
function withModel(folder, use, input = null, cache = scratchFolder()) {
  const module = pathToFileURL(installedFile('dist/src/processing/tagging/local/open-model.js'));
  const script = `import { openModel } from '${module}';
    const [options, input] = JSON.parse(process.argv[1]);
    const result = await (${use})(await openModel(options, () => {}), input);
    console.log(JSON.stringify(result, (_, it) => (it instanceof Float32Array ? [...it] : it)));`;
  const args = [
    '--input-type=module',
    '-e',
    script,
    JSON.stringify([{ model: folder, cache }, input]),
  ];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
}

test('the stand-in tells apart pictures with the same colours in other places', async () => {
  const redOn = async (gravity, width = 100) => {
    const input = await plain('red', { width, height: 200 }).png().toBuffer();
    const picture = plain('white').composite([{ input, gravity }]);
    return (await picture.png().toBuffer()).toString('base64');
  };
  const [left, wider, right] = withModel(
    writeStandInModel(scratchFolder()),
    (model, pictures) =>
      Promise.all(pictures.map((it) => model.embedPicture(Buffer.from(it, 'base64')))),
    [await redOn('west'), await redOn('west', 110), await redOn('east')],
  );
  expect(left).toHaveLength(EMBEDDING_LENGTH);
  expect(dot(left, left)).toBeCloseTo(1);
  expect(dot(left, wider)).toBeGreaterThan(0.95);
  expect(dot(left, right)).toBeLessThan(0.6);
});

test('texts are read in lower case, and only up to their 64th token', () => {
  const [lower, upper, long, none] = withModel(
    writeStandInModel(scratchFolder()),
    (model, texts) => model.embedTexts(texts),
    ['red', 'RED', `${'word '.repeat(63)}red blue`, ''],
  );
  expect([upper, long]).toEqual([lower, lower]);
  expect(none).not.toEqual(lower);
});

test('a tower is opened only when it is needed, and its failure has a remedy', () => {
  const [folder, cache] = [writeStandInModel(scratchFolder()), scratchFolder()];
  const [red] = withModel(folder, (model) => model.embedPhrases(['red']), null, cache);
  // The fingerprint leaves this file out, so the saved phrases still count.
  rmSync(path.join(folder, FILES.tokenizerConfig));
  const outcomes = withModel(
    folder,
    (model) =>
      Promise.all(
        [model.embedPhrases(['red']), model.embedPhrases(['blue']), model.embedTexts(['red'])].map(
          (result) => result.catch(({ message }) => message),
        ),
      ),
    null,
    cache,
  );
  const failure = expect.stringMatching(/tokenizer_config\.json.*Set tagging\.model/);
  expect(outcomes).toEqual([[red], failure, failure]);
});

test('a damaged folder that is not in the cache is left alone', () => {
  const folder = writeStandInModel(scratchFolder());
  writeFileSync(path.join(folder, FILES.texts), 'damaged');
  const failure = withModel(folder, (model) =>
    model.embedTexts([]).catch(({ message }) => message),
  );
  expect(failure).toMatch(/Load model from .* failed.*Set tagging\.model/);
  expect(existsSync(path.join(folder, FILES.texts))).toBe(true);
});

test.each(['Array buffer allocation failed', 'Load model from a.onnx failed:std::bad_alloc'])(
  'a cached model is kept after "%s"',
  async (message) => {
    const cached = scratchFolder();
    const failure = await explainFailure(new SyntaxError(message), cached);
    expect([failure.name, existsSync(cached)]).toEqual(['Error', true]);
  },
);

test("the runtime's telemetry is turned off", () => {
  const folder = writeStandInModel(scratchFolder());
  expect(withModel(folder, () => process.env.ORT_DISABLE_TELEMETRY)).toBe('1');
});
