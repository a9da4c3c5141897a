import { fieldValue, textsOf } from '../../platform/metadata.ts';
import { readRange } from '../../platform/ranges.ts';
import { matches, type Condition, type Facts } from './condition.ts';

/** How a part of a condition is asked for, given its values in words. */
const PARTS: Record<Exclude<keyof Condition, 'metadata'>, [asked: string, fact: keyof Facts]> = {
  name: ['A name like', 'name'],
  word: ['A name with the word', 'name'],
  type: ['The type', 'type'],
  folder: ['The folder', 'folder'],
  term: ['The term', 'terms'],
  feed: ['The feed', 'feed'],
};

const UNITS: Record<string, string> = {
  width: ' pixels wide',
  height: ' pixels high',
  bytes: ' bytes',
};

/** A plain sentence for each part of a condition that does not hold. */
export function unmetParts({ metadata = {}, ...parts }: Condition, facts: Facts): string[] {
  const sentences = Object.entries(PARTS).flatMap(([key, [asked, fact]]) => {
    const wanted = parts[key as keyof typeof PARTS];
    if (matches({ [key]: wanted }, facts)) return [];
    return sentence(`${asked} ${wanted?.join(' or ')}`, textsOf(facts[fact]));
  });
  for (const [field, wanted] of Object.entries(metadata)) {
    if (matches({ metadata: { [field]: wanted } }, facts)) continue;
    const unit = Object.hasOwn(UNITS, field.toLowerCase()) ? UNITS[field.toLowerCase()] : undefined;
    const values = wanted.map((each) => inWords(each, unit ?? '')).join(' or ');
    const asked = unit
      ? values
      : wanted.includes('*')
        ? `A value for ${field}`
        : `A ${field} of ${values}`;
    const found = fieldValue(facts.metadata, field) ?? fieldValue(facts.measures ?? {}, field);
    sentences.push(sentence(asked, textsOf(found)));
  }
  return sentences;
}

function sentence(asked: string, found: string[]): string {
  const fact = found.length > 0 ? `is ${found.join(', ').slice(0, 100)}` : 'has none';
  return `${asked.charAt(0).toUpperCase()}${asked.slice(1)} is required, and this ${fact}.`;
}

function inWords(wanted: string, unit: string): string {
  if (!readRange(wanted)?.intervals.length) return wanted + unit;
  const [, sign = '', value = wanted] = /^([<>]=?|=[<>])\s*(.+)$/.exec(wanted) ?? [];
  const [from, to] = sign
    ? sign.includes('>')
      ? [value, '']
      : ['', value]
    : wanted.split('..').map((end) => end.trim());
  if (from && to) return `${from} to ${to}${unit}`;
  if (sign.length === 1) return `${from ? 'more' : 'less'} than ${value}${unit}`;
  return `${from || to}${unit} or ${from ? 'more' : 'less'}`;
}
