import { createHash } from 'node:crypto';

export interface Chance {
  between(low: number, high: number): number;
  oneOf<Item>(items: readonly Item[]): Item;
}

/** Random choices that are the same on every run with this seed. */
export function chanceFrom(seed: string): Chance {
  let drawn = 0;
  const next = (): number =>
    createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  return {
    between: (low, high) => low + (high - low) * next(),
    oneOf: (items) => items[Math.floor(next() * items.length)]!,
  };
}
