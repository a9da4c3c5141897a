import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { scratchFolder } from './scratch.ts';
import { writeStandInModel } from './stand-in-model.ts';

/** Configuration under which a plain red, green or blue picture is tagged with its colour. */
export function colourTagging() {
  const folder = scratchFolder();
  const taxonomy = path.join(folder, 'taxonomy.txt');
  writeFileSync(taxonomy, 'Colours > Red\nColours > Green\nColours > Blue\nBoats > Kayak\n');
  return { taxonomy, tagging: { model: writeStandInModel(path.join(folder, 'model')) } };
}
