import { readFile, writeFile } from 'node:fs/promises';
import { installedFile } from '../../src/platform/installation.ts';
import { WATERMARK_FILE, type WatermarkFits } from '../../src/processing/quality/watermark.ts';
import { sigmoid } from '../../src/processing/tagging/scoring/statistics.ts';
import { dot, lengthOf, meanOf, toBytes } from '../../src/processing/tagging/vectors.ts';
import { openKeptModel, type ChecksOptions } from './kept-model.ts';
import { watermarkExamples } from './watermark-examples.ts';

/** Chosen by cross-validation on the examples, with each product and scene kept in one fold. */
const PENALTY = 0.05;

const DESCENT = { steps: 1000, rate: 0.01, momentum: 0.95 };

interface Row {
  vector: Float32Array;
  isMarked: boolean;
}

export async function fitWatermark(options: ChecksOptions): Promise<void> {
  const model = await openKeptModel(options);
  const rows: Row[] = [];
  for await (const { picture, mark } of watermarkExamples(options.samples))
    rows.push({ vector: await model.embedPicture(picture), isMarked: mark !== undefined });

  const { weights, bias } = logisticRegression(rows);
  const bytes = toBytes(weights);
  const file = installedFile(WATERMARK_FILE);
  const fits = JSON.parse(await readFile(file, 'utf8')) as WatermarkFits;
  fits[model.id] = {
    model: options.model,
    weights: Buffer.from(bytes).toString('base64'),
    scale: lengthOf(weights) / lengthOf(bytes),
    bias,
  };
  await writeFile(file, `${JSON.stringify(fits, null, 2)}\n`);
  console.log(`Fitted to ${rows.length} pictures, and written to ${file}.`);
}

/** Gradient descent with momentum. It converges far sooner on centred vectors. */
function logisticRegression(rows: Row[]): { weights: Float32Array; bias: number } {
  const centre = meanOf(rows.map(({ vector }) => vector));
  const inputs = rows.map(({ vector }) =>
    Float32Array.of(...vector.map((value, at) => value - centre[at]!), 1),
  );
  const fitted = new Float32Array(centre.length + 1);
  const velocity = new Float32Array(fitted.length);
  for (let step = 0; step < DESCENT.steps; step++) {
    const gradient = fitted.map((weight) => PENALTY * weight);
    for (const [index, input] of inputs.entries()) {
      const error = sigmoid(dot(fitted, input)) - Number(rows[index]!.isMarked);
      for (let at = 0; at < input.length; at++) gradient[at]! += error * input[at]!;
    }
    for (let at = 0; at < fitted.length; at++) {
      velocity[at] = DESCENT.momentum * velocity[at]! - DESCENT.rate * gradient[at]!;
      fitted[at]! += velocity[at]!;
    }
  }
  const weights = fitted.slice(0, -1);
  return { weights, bias: fitted.at(-1)! - dot(weights, centre) };
}
