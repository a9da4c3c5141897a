import { matchesIn, type Patch } from '../../embedded/bytes.ts';
import type { Carrier } from '../carrier.ts';

/** DJI misspells one of these. */
const COORDINATE = '(?:[Ll]atitude|[Ll]ongt?itude|GPSCoordinates)';
const NAME = String.raw`[\w.-]{1,40}:(?:G(?:PS|ps)\w{0,40}|\w{0,40}${COORDINATE})`;
/** No control character is part of a value, so a match never spans two segments of a JPEG. */
const TEXT = String.raw`[^<\0-\x08\x0e-\x1f]{0,500}?`;
const ELEMENT = String.raw`<(${NAME})(?:\s${TEXT})?>(${TEXT})</\1\s{0,9}>`;
const ATTRIBUTE = String.raw`\s(${NAME})\s{0,9}=\s{0,9}(["'])(${TEXT})\4`;
const PROPERTY_OR_END = new RegExp(`${ELEMENT}|${ATTRIBUTE}|</?rdf:RDF`);
const IS_COORDINATE = new RegExp(`${COORDINATE}$`);

/** Spaces take the place of the GPS properties of a packet. */
export const xmp: Carrier = {
  signature: /<rdf:RDF/,
  async inspect({ bytes }, start) {
    const patches: Patch[] = [];
    let hasPosition = false;
    for await (const { at, match } of matchesIn(bytes, PROPERTY_OR_END, start + 1)) {
      const [name, value = ''] = match[1] ? [match[1], match[2]] : [match[3], match[5]];
      if (name === undefined) break;
      hasPosition ||= IS_COORDINATE.test(name) && /[1-9]/.test(value.replace(/\/\d+/g, ''));
      patches.push({ at, data: Buffer.alloc(match[0].length, ' ') });
    }
    return hasPosition ? { patches } : undefined;
  },
};
