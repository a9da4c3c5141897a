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
  /** One row for each distinct picture. Versions that refer to the same row are near-duplicates. */
  fingerprints: {
    seq: Generated<number>;
    key: number;
    /** 1 once a second version has matched this fingerprint. */
    isShared: 0 | 1;
    cells: Buffer;
  };
}
