/** Stands for zero, as ONNX Runtime expects of unsigned weights. */
export const ZERO_POINT = 128;

/** Rounds weights to one byte each, with a scale for each run of `blockSize` of them. */
export function quantize(
  values: Float32Array,
  blockSize: number,
): { bytes: Uint8Array; scales: Float32Array } {
  const bytes = new Uint8Array(values.length);
  const scales = new Float32Array(values.length / blockSize);
  for (let block = 0; block < scales.length; block++) {
    const [start, end] = [block * blockSize, (block + 1) * blockSize];
    let largest = 0;
    for (let at = start; at < end; at++) largest = Math.max(largest, Math.abs(values[at]!));
    const scale = largest / 127 || 1;
    for (let at = start; at < end; at++) bytes[at] = Math.round(values[at]! / scale) + ZERO_POINT;
    scales[block] = scale;
  }
  return { bytes, scales };
}

/** The values that `quantize` has rounded. */
export function restore(bytes: Uint8Array, scales: Float32Array): Float32Array {
  const values = new Float32Array(bytes.length);
  const blockSize = bytes.length / scales.length;
  for (const [block, scale] of scales.entries()) {
    for (let at = block * blockSize; at < (block + 1) * blockSize; at++)
      values[at] = (bytes[at]! - ZERO_POINT) * scale;
  }
  return values;
}
