import { OnnxGraph, type Value } from './onnx-graph.ts';
import { SCALE_OF_ZEROS, ZERO_POINT } from './quantize.ts';
import { NORM_EPSILON } from './towers.ts';

/** The first layer's products stay in blocks. With one scale for them, unusual pictures lose far more than in the rest. */
const PRODUCTS_IN_A_LAYER = 6;

/**
 * Gives the picture tower quicker operations, which move an embedding by a cosine of about 0.002. This is done as it
 * loads and not as it is converted, because stored embeddings know their model by the hash of its converted files.
 */
export function fasterGraph(model: Uint8Array): Uint8Array {
  let products = 0;
  return OnnxGraph.rewrite(model, (graph, { operator, inputs }) => {
    if (operator === 'MatMulNBits')
      return ++products > PRODUCTS_IN_A_LAYER ? multiplyWhole(graph, inputs) : undefined;
    return operator === 'LayerNormalization' ? normalize(graph, inputs) : undefined;
  });
}

/** Multiplies with one scale for the input and one for each output's weights, in place of one for each block. */
function multiplyWhole(graph: OnnxGraph, operands: Value[]): Value | undefined {
  const [input = '', weights = '', scalesOfBlocks = '', , , bias = ''] = operands;
  const { data: bytes, shape } = graph.read(weights);
  const [outputs = 0, blocks = 0, blockSize = 0] = shape;
  const inputs = blocks * blockSize;
  // The layer that narrows again gets a few huge values, beside which one scale would round the rest away.
  if (inputs > outputs) return undefined;

  const blockScales = new Float32Array(new Uint8Array(graph.read(scalesOfBlocks).data).buffer);
  const [matrix, scales] = [new Uint8Array(bytes.length), new Float32Array(outputs)];
  for (let output = 0; output < outputs; output++) {
    const own = blockScales.subarray(output * blocks, (output + 1) * blocks);
    const scale = Math.max(0, ...own.filter((each) => each !== SCALE_OF_ZEROS)) || SCALE_OF_ZEROS;
    scales[output] = scale;
    for (let at = 0; at < inputs; at++) {
      const weight = (bytes[output * inputs + at]! - ZERO_POINT) * own[Math.floor(at / blockSize)]!;
      matrix[at * outputs + output] = Math.round(weight / scale) + ZERO_POINT;
    }
  }
  // Signed weights would overflow on x86-64 processors that lack VNNI.
  return graph.apply('com.microsoft.DynamicQuantizeMatMul', [
    input,
    graph.constant(matrix, [inputs, outputs]),
    graph.constant(scales),
    graph.constant(Uint8Array.of(ZERO_POINT), []),
    bias,
  ]);
}

/** The runtime's own normalisation takes one number at a time, while these operations use vector instructions. */
function normalize(graph: OnnxGraph, [input = '', weight = '', bias = '']: Value[]): Value {
  const meanOf = (value: Value): Value => graph.apply('ReduceMean', [value], { axes: [-1] });
  const centred = graph.apply('Sub', [input, meanOf(input)]);
  const variance = meanOf(graph.apply('Mul', [centred, centred]));
  const epsilon = graph.constant(Float32Array.of(NORM_EPSILON));
  const deviation = graph.apply('Sqrt', [graph.apply('Add', [variance, epsilon])]);
  const scaled = graph.apply('Mul', [graph.apply('Div', [centred, deviation]), weight]);
  return graph.apply('Add', [scaled, bias]);
}
