import type { PictureQuery } from '../../../processing/tagging/tagger.ts';
import { dot, lengthOf, vectorOf } from '../../../processing/tagging/vectors.ts';
import type { Catalog } from '../../../storage/catalog/catalog.ts';
import { committedUpTo } from './embeddings.ts';
import type { Scan } from './scan.ts';
import { Shortlist, type Scored } from './shortlist.ts';

/** Vectors are read and kept in blocks of this many, so that adding more copies none. */
const BLOCK = 2048;

/** All are read again once there are this many times as many in memory as in the catalog. */
const MOST_STALE = 1.25;

interface Block {
  dimensions: number;
  matrix: Int8Array;
  /** For each row of the matrix that is filled. */
  assetSeqs: number[];
  lengths: number[];
}

/**
 * The catalog's embeddings, in memory only. Some may since have been replaced or purged, so the
 * catalog has to confirm what is found here. It takes one call at a time.
 */
export class LoadedVectors {
  readonly #catalog: Catalog;
  readonly #scan: Scan;
  readonly #blocksByModel = new Map<string, Block[]>();
  /** The `seq` of the last embedding that was read. */
  #cursor = 0;
  #size = 0;
  #sizeWhenCounted = 0;

  constructor(catalog: Catalog, scan: Scan) {
    this.#catalog = catalog;
    this.#scan = scan;
  }

  get size(): number {
    return this.#size;
  }

  async catchUp(): Promise<void> {
    await this.#readNew();
    // Counting a large catalog takes longer than a search, so it waits until memory has grown.
    if (this.#size <= this.#sizeWhenCounted * MOST_STALE) return;
    const { count } = await this.#catalog.db
      .selectFrom('embeddings')
      .select((eb) => eb.fn.countAll<number>().as('count'))
      .executeTakeFirstOrThrow();
    if (this.#size > count * MOST_STALE) {
      this.#blocksByModel.clear();
      this.#cursor = this.#size = 0;
      await this.#readNew();
    }
    this.#sizeWhenCounted = this.#size;
  }

  /** The best first. An asset is listed once for each of its vectors. */
  nearest({ model, vector, weak }: PictureQuery, count: number, among?: Set<number>): Scored[] {
    const shortlist = new Shortlist(count, weak);
    const rowsOf = this.#scan(vector);
    for (const { dimensions, matrix, assetSeqs, lengths } of this.#blocksByModel.get(model) ?? []) {
      const filled = matrix.subarray(0, assetSeqs.length * dimensions);
      for (const row of rowsOf(filled, () => shortlist.floor)) {
        const seq = assetSeqs[row]!;
        if (among && !among.has(seq)) continue;
        const picture = matrix.subarray(row * dimensions, (row + 1) * dimensions);
        shortlist.offer(seq, dot(vector, picture) / lengths[row]!);
      }
    }
    return shortlist.best();
  }

  async #readNew(): Promise<void> {
    const goal = await committedUpTo(this.#catalog, this.#cursor);
    while (this.#cursor < goal) {
      const page = await this.#catalog.db
        .selectFrom('embeddings')
        .select(['seq', 'assetSeq', 'model', 'vector'])
        .where('seq', '>', this.#cursor)
        .where('seq', '<=', goal)
        .orderBy('seq')
        .limit(BLOCK)
        .execute();
      for (const { assetSeq, model, vector } of page) this.#add(assetSeq, model, vectorOf(vector));
      this.#cursor = page.at(-1)?.seq ?? goal;
    }
  }

  #add(assetSeq: number, model: string, vector: Int8Array): void {
    const blocks = this.#blocksByModel.get(model) ?? [];
    this.#blocksByModel.set(model, blocks);
    const dimensions = vector.length;
    let block = blocks.at(-1);
    if (!block || block.assetSeqs.length === BLOCK) {
      block = { dimensions, matrix: new Int8Array(BLOCK * dimensions), assetSeqs: [], lengths: [] };
      blocks.push(block);
    }
    block.matrix.set(vector, block.assetSeqs.length * dimensions);
    block.assetSeqs.push(assetSeq);
    block.lengths.push(lengthOf(vector));
    this.#size++;
  }
}
