import type { Generated } from 'kysely';

export interface PictureTables {
  /** What a version's picture shows, as the tagging model sees it. */
  embeddings: {
    seq: Generated<number>;
    assetSeq: number;
    arrival: number;
    /** Only embeddings of one model can be compared. */
    model: string;
    /** A signed byte for each dimension. */
    vector: Buffer;
  };
  /** A version that people have marked as showing a term, or as not showing it. */
  examples: { term: string; assetSeq: number; arrival: number; isExample: 0 | 1; markedAt: string };
  /** What has been learned from a term's examples. It can always be fitted again. */
  lessons: {
    term: string;
    /** Its examples have `changed`, or its fit is `outdated` by that or by another term's. */
    state: 'changed' | 'outdated' | 'fitted';
    /** It rises with each change, so that a fit to earlier examples is not taken for current. */
    revision: number;
    model: Generated<string>;
    /** About how many pictures the model had embedded when it was fitted. */
    librarySize: Generated<number>;
    fitId: Generated<string>;
    /** These four are 32-bit floats. */
    centre: Buffer | null;
    weights: Buffer | null;
    against: Buffer | null;
    samples: Buffer | null;
    examples: Generated<number>;
    likeness: Generated<number>;
    heldOutPrecision: number | null;
    heldOutRecall: number | null;
  };
  /** One row for each distinct picture. Versions that refer to the same row are near-duplicates. */
  fingerprints: {
    seq: Generated<number>;
    key: number;
    /** 1 once a second version has matched this fingerprint. */
    isShared: 0 | 1;
    cells: Buffer;
  };
}
