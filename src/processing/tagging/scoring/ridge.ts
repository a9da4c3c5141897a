import { dot } from '../vectors.ts';

export interface Row {
  vector: Float32Array;
  target: number;
  /** How far its score may stray from the target. A row that is less sure has more slack. */
  slack: number;
}

export interface Fit {
  weights: Float32Array;
  /** For each row, its score by the fit to all the other rows. */
  heldOut: number[];
}

/**
 * Ridge regression with no intercept, solved in its dual form, which costs little for a few hundred rows. That form
 * also gives the result of leaving each row out, with no further fits.
 */
export function ridge(rows: Row[]): Fit {
  const inverse = inverseFactor(rows);
  const targets = Float64Array.from(rows, ({ target }) => target);
  const duals = new Float64Array(rows.length);
  const diagonal = new Float64Array(rows.length);
  for (const line of inverse) {
    const sum = dot(line, targets);
    for (let at = 0; at < line.length; at++) {
      duals[at]! += line[at]! * sum;
      diagonal[at]! += line[at]! ** 2;
    }
  }
  const weights = new Float32Array(rows[0]?.vector.length ?? 0);
  for (const [index, { vector }] of rows.entries())
    for (let at = 0; at < vector.length; at++) weights[at]! += duals[index]! * vector[at]!;
  return { weights, heldOut: rows.map(({ target }, at) => target - duals[at]! / diagonal[at]!) };
}

/** The lines of the inverse of the Cholesky factor of the rows' products. It grows by one line for each row. */
function inverseFactor(rows: Row[]): Float64Array[] {
  const inverse: Float64Array[] = [];
  for (const [index, { vector, slack }] of rows.entries()) {
    const products = Float64Array.from(inverse, (_, other) => dot(vector, rows[other]!.vector));
    const line = new Float64Array(index + 1);
    let rest = dot(vector, vector) + slack;
    for (const earlier of inverse) {
      const factor = dot(earlier, products);
      rest -= factor ** 2;
      for (let at = 0; at < earlier.length; at++) line[at]! -= factor * earlier[at]!;
    }
    line[index] = 1;
    inverse.push(line.map((value) => value / Math.sqrt(rest)));
  }
  return inverse;
}
