export type Vector = Float32Array | Float64Array | Int8Array;

/**
 * This runs for every phrase on every picture. With four sums, no addition has to wait for the one before. They are
 * declared one by one, because array destructuring leaves them boxed, which doubles the time.
 */
export function dot(one: Vector, other: Vector): number {
  let a = 0;
  let b = 0;
  let c = 0;
  let d = 0;
  let at = 0;
  for (const end = one.length - 3; at < end; at += 4) {
    a += one[at]! * other[at]!;
    b += one[at + 1]! * other[at + 1]!;
    c += one[at + 2]! * other[at + 2]!;
    d += one[at + 3]! * other[at + 3]!;
  }
  for (; at < one.length; at++) a += one[at]! * other[at]!;
  return a + b + c + d;
}

export function lengthOf(vector: Vector): number {
  return Math.sqrt(dot(vector, vector)) || 1;
}

/** The same direction, with a length of 1. */
export function unit(vector: Vector): Float32Array {
  const length = lengthOf(vector);
  return new Float32Array(vector).map((value) => value / length);
}

/** Quantises a vector to one byte per number, which changes a cosine by about 0.001. */
export function toBytes(vector: Float32Array): Int8Array {
  const largest = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  return new Int8Array(vector.map((value) => Math.round((value * 127) / largest)));
}

export function meanOf(vectors: Float32Array[]): Float32Array {
  const mean = new Float32Array(vectors[0]?.length ?? 0);
  for (const vector of vectors)
    for (let at = 0; at < mean.length; at++) mean[at]! += vector[at]! / vectors.length;
  return mean;
}

export function vectorOf(stored: Uint8Array): Int8Array {
  return new Int8Array(stored.buffer, stored.byteOffset, stored.length);
}
