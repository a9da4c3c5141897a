import { OnnxGraph, type Value } from './onnx-graph.ts';
import { quantize, restore, ZERO_POINT } from './quantize.ts';
import { NORM_EPSILON } from './towers.ts';

// A converted product rounds its input with a scale for each block. With one scale for the whole input it takes two
// thirds of the time, but a few huge values would then round the rest away. So those values are first evened out.

/**
 * The first layer stays in blocks, or a plain drawing's embedding would move ten times as far as a photo's. So does the
 * head, which has as many products as a layer and little work.
 */
const PRODUCTS_IN_A_LAYER = 6;

/** A huge value is spread over this many channels. */
const SPREAD = 32;

/**
 * Gives the picture tower quicker operations. An embedding keeps a cosine of about 0.998 with the one that it had. This is
 * done as the tower loads and not as it is converted, because stored embeddings know their model by the hash of its files.
 */
export function fasterGraph(model: Uint8Array): Uint8Array {
  const rotated = new Map<Value, Value>();
  return OnnxGraph.rewrite(model, (graph, operation, alike) => {
    const { operator, inputs: operands } = operation;
    if (operator === 'LayerNormalization') return normalize(graph, operands);
    const inner = alike.slice(PRODUCTS_IN_A_LAYER, -PRODUCTS_IN_A_LAYER);
    if (operator !== 'MatMulNBits' || !inner.includes(operation)) return undefined;

    const [input = '', blocks = '', scales = '', , , bias = ''] = operands;
    const { data, shape } = graph.read(blocks);
    const weights = restore(
      data,
      new Float32Array(Uint8Array.from(graph.read(scales).data).buffer),
    );
    const [outputs = 0] = shape;
    const inputs = weights.length / outputs;

    // In a feed-forward layer's second product, the huge values are in a few patches, so each patch is scaled down alone.
    // They come from GELU, whose negative values are tiny.
    if (inputs > outputs) {
      const largest = graph.apply('ReduceMax', [input], { axes: [-1] });
      const scale = graph.apply('Max', [largest, graph.constant(Float32Array.of(1))]);
      const evened = graph.apply('Mul', [input, graph.apply('Reciprocal', [scale])]);
      const product = multiply(graph, evened, weights, inputs);
      return graph.apply('Add', [graph.apply('Mul', [product, scale]), bias]);
    }
    // Elsewhere they are in a few channels. Rotating the input and the weights alike leaves their product as it is.
    if (!rotated.has(input)) rotated.set(input, rotateInput(graph, input, inputs));
    return multiply(graph, rotated.get(input)!, rotate(weights), inputs, bias);
  });
}

/** Multiplies with one scale for the input, and one for each output's weights. */
function multiply(
  graph: OnnxGraph,
  input: Value,
  weights: Float32Array,
  inputs: number,
  bias = '',
): Value {
  const { bytes, scales } = quantize(weights, inputs);
  // Signed weights would overflow on x86-64 processors that lack VNNI.
  return graph.apply('com.microsoft.DynamicQuantizeMatMul', [
    input,
    graph.apply('Transpose', [graph.constant(bytes, [scales.length, inputs])]),
    graph.constant(scales),
    graph.constant(Uint8Array.of(ZERO_POINT), []),
    bias,
  ]);
}

/** The Hadamard transform of each run of values, in place. Every result has an equal share of each value in its run. */
function rotate(values: Float32Array): Float32Array {
  for (let half = 1; half < SPREAD; half *= 2) {
    for (let start = 0; start < values.length; start += 2 * half) {
      for (let at = start; at < start + half; at++) {
        const one = values[at]! * Math.SQRT1_2;
        const other = values[at + half]! * Math.SQRT1_2;
        values[at] = one + other;
        values[at + half] = one - other;
      }
    }
  }
  return values;
}

function rotateInput(graph: OnnxGraph, input: Value, width: number): Value {
  const identity = new Float32Array(SPREAD ** 2).map((_, at) => (at % (SPREAD + 1) === 0 ? 1 : 0));
  const runs = graph.apply('Reshape', [input, graph.integers([-1, SPREAD])]);
  const product = graph.apply('MatMul', [runs, graph.constant(rotate(identity), [SPREAD, SPREAD])]);
  return graph.apply('Reshape', [product, graph.integers([1, -1, width])]);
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
