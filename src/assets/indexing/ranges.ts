import { hash } from 'node:crypto';
import { Refusal } from '../../platform/errors.ts';
import { textsOf, type Metadata } from '../../platform/metadata.ts';
import { DIGITS, positionOf, readRange, type Kind } from '../../platform/ranges.ts';

// A number or a date is indexed as a token that ends in its position. A range is then a few
// prefixes, so it needs no table or index of its own.

const MOST_VALUES_A_FIELD = 20;

function tokenStart(field: string, kind: Kind): string {
  return `¤${hash('sha256', `${kind} ${field.toLowerCase()}`).slice(0, 10)}`;
}

function hex(position: bigint): string {
  return position.toString(16).padStart(DIGITS, '0');
}

export function valueTokens(metadata: Metadata): string[] {
  return Object.entries(metadata).flatMap(([field, value]) =>
    textsOf(value)
      .slice(0, MOST_VALUES_A_FIELD)
      .flatMap((text) => {
        const value = positionOf(text);
        return value ? tokenStart(field, value.kind) + hex(value.position) : [];
      }),
  );
}

/** The prefixes that match a range such as `>=4` or `2030-01..2030-03`. Other text gives none. */
export function rangeTokens(field: string, range: string): string[] {
  const { intervals = [], unclear } = readRange(range) ?? {};
  if (unclear)
    throw new Refusal(
      'invalid',
      `${unclear} is unclear. Write a number as in 0.5, and a date as in 2030-03-14.`,
    );

  return intervals.flatMap(({ kind, first, last }) =>
    prefixesOf(first, last).map((prefix) => `${tokenStart(field, kind)}${prefix}*`),
  );
}

/** The fewest prefixes that together cover exactly the positions from `first` to `last`. */
function prefixesOf(first: bigint, last: bigint): string[] {
  const prefixes: string[] = [];
  for (let next = first; next <= last;) {
    let [length, size] = [DIGITS, 1n];
    while (length > 0 && next % (size * 16n) === 0n && next + size * 16n - 1n <= last) {
      [length, size] = [length - 1, size * 16n];
    }
    prefixes.push(hex(next).slice(0, length));
    next += size;
  }
  return prefixes;
}
