import { lengthOf, toBytes, unit } from '../../../processing/tagging/vectors.ts';

/**
 * Gives the rows of a matrix whose similarity to a query may reach `floor()`, which can rise
 * meanwhile. It may give too many, but never too few.
 */
export type Scan = (
  query: Float32Array,
) => (matrix: Int8Array, floor: () => number) => Iterable<number>;

/** USearch is optional, so the build cannot rely on its own types. */
type ExactSearch = (
  matrix: Int8Array,
  query: Int8Array,
  dimensions: number,
  count: number,
  metric: 'cos',
  threads: number,
) => { keys: BigUint64Array; distances: Float32Array };

const PACKAGE: string = 'usearch';

/** USearch estimates square roots, so its cosines are slightly off. */
const COSINE_ERROR = 0.002;

export const plainScan: Scan = (query) => (matrix) => Array(matrix.length / query.length).keys();

/** Undefined where the package is not installed, or was not built for this machine. */
export function loadNativeScan(): Promise<Scan | undefined> {
  return import(PACKAGE).then(
    ({ exactSearch }: { exactSearch: ExactSearch }) => nativeScan(exactSearch),
    () => undefined,
  );
}

/** USearch reads a matrix from the start of its buffer, whatever the array's offset. */
function nativeScan(exactSearch: ExactSearch): Scan {
  return (query) => {
    const [bytes, direction, length] = [toBytes(query), unit(query), lengthOf(query)];
    // Rounding the query to bytes changes no cosine by more than the distance that it moves.
    const moved = Math.hypot(...unit(bytes).map((value, at) => value - direction[at]!));
    return function* (matrix, floor) {
      const rows = matrix.length / query.length;
      const { keys, distances } = exactSearch(matrix, bytes, query.length, rows, 'cos', 1);
      for (let place = 0; place < rows; place++) {
        if ((1 - distances[place]! + moved + COSINE_ERROR) * length < floor()) return;
        yield Number(keys[place]);
      }
    };
  };
}
