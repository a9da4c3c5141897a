import { RELEASE_FIELDS } from '../../../assets/release/release-fields.ts';
import type { Json } from '../../../platform/metadata.ts';
import type { Feed } from '../config.ts';

// A record's checksum is the sum of its fields' hashes, so field order does not matter and nothing
// has to be sorted. Sorting and hashing a record would cost more than parsing it, for a million
// records a day.

/** Small enough that thousands of hashes add up exactly in SQLite, and two in JavaScript. */
const MODULUS = 2 ** 50;

export function addHashes(one: number, other: number): number {
  return (one + other) % MODULUS;
}

/**
 * Combines two 32-bit multiplicative hashes. It resists accidental collisions, not deliberate ones.
 */
export function hashOfText(text: string, seed = 0): number {
  let low = (seed | 0) ^ 0x811c9dc5;
  let high = ((seed / 2 ** 32) | 0) ^ 0x2545f491;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    low = Math.imul(low ^ code, 0x9e3779b1);
    low ^= low >>> 15;
    high = Math.imul(high + low, 0x85ebca6b);
    high ^= high >>> 13;
  }
  return (high >>> 14) * 2 ** 32 + (Math.imul(low ^ high, 0xc2b2ae35) >>> 0);
}

/**
 * Returns 0 for a blank. Surrounding whitespace is ignored, and a number hashes the same with or
 * without quotes.
 */
export function hashOfValue(value: Json, seed: number, depth = 0): number {
  if (value === null) return 0;
  if (typeof value !== 'object') {
    const text = typeof value === 'string' ? value.trim() : String(value);
    return text === '' ? 0 : hashOfText(text, seed);
  }
  // This is deeper than metadata may be nested, so the record will be rejected later.
  if (depth > 32) return 1;
  let checksum = 0;
  for (const [name, inner] of Object.entries(value)) {
    checksum = addHashes(checksum, hashOfValue(inner, hashOfText(`.${name}`, seed), depth + 1));
  }
  return checksum;
}

/** What a file with no hash adds to its record's checksum. */
export function hashOfMark(location: string, mark: string | null): number {
  return mark === null ? 0 : hashOfText(`${location} ${mark}`);
}

/**
 * Hashes the feed's settings. This is added to every record's checksum, so that changing how
 * records are read makes the next run examine them all again.
 */
export function seedOf({ sources, fields, ignore, files }: Feed): number {
  return hashOfText(
    JSON.stringify([sources.map((source) => source.fields), fields, ignore, files, RELEASE_FIELDS]),
  );
}
