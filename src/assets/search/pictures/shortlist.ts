export interface Scored {
  /** The asset's `seq`. */
  seq: number;
  similarity: number;
}

/** Of two assets with the same picture, the newer comes first. */
export function bestFirst(one: Scored, other: Scored): number {
  return other.similarity - one.similarity || other.seq - one.seq;
}

/** Keeps the best few of any number of candidates. */
export class Shortlist {
  readonly #length: number;
  #kept: Scored[] = [];
  #floor: number;

  constructor(length: number, floor: number) {
    this.#length = length;
    this.#floor = floor;
  }

  /** A candidate that is less similar than this cannot get on the list. */
  get floor(): number {
    return this.#floor;
  }

  offer(seq: number, similarity: number): void {
    if (similarity >= this.#floor) this.#kept.push({ seq, similarity });
    if (this.#kept.length < 2 * this.#length) return;
    this.#kept = this.best();
    this.#floor = this.#kept.at(-1)!.similarity;
  }

  best(): Scored[] {
    return this.#kept.sort(bestFirst).slice(0, this.#length);
  }
}
