import { cpus } from 'node:os';
import path from 'node:path';
import { measureAccuracy } from './tagging-accuracy.ts';
import { measureScale } from './tagging-scale.ts';
import { measureTeaching } from './teaching.ts';

export interface TaggingOptions {
  samples: string;
  model: string;
  only?: string;
}

export async function benchTagging({ samples, model, only }: TaggingOptions): Promise<void> {
  console.log(
    `${model} on ${cpus().length} cores, ${cpus()[0]?.model}, Node.js ${process.version}`,
  );
  if ((only ?? 'accuracy') === 'accuracy') {
    const shares = Object.entries(await measureAccuracy(path.join(samples, 'labelled'), model));
    for (const [name, { part, whole }] of shares) {
      console.log(`${name}: ${part} of ${whole} (${Math.round((100 * part) / whole)}%)`);
    }
  }
  if ((only ?? 'teaching') === 'teaching') {
    const trials = [false, true].flatMap((hasLibrary) => [
      ...[1, 3, 5, 10].map((examples) => ({ examples, taught: 'all' as const, hasLibrary })),
      { examples: 5, taught: 'half' as const, hasLibrary },
    ]);
    for (const result of await measureTeaching(samples, model, trials))
      console.log(JSON.stringify(result));
  }
  if ((only ?? 'scale') === 'scale') await measureScale(samples, model);
}
