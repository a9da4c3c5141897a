import { ELEMENT_TYPES, OnnxGraph, type Value } from './onnx-graph.ts';
import { quantize, ZERO_POINT } from './quantize.ts';
import type { ReadWeights, Weights } from './safetensors.ts';

// SigLIP is two transformers, called towers: one embeds a picture and the other a text. Only their
// weights are published, so this file builds their structure, as ONNX graphs with 8-bit weights.

/**
 * A tower's section of `config.json`, which omits values that are the same as in the base model.
 */
export interface TowerConfig {
  num_hidden_layers?: number;
  num_attention_heads?: number;
}

/** The name of each graph's output, as in other exports of SigLIP. */
export const OUTPUT = 'pooler_output';

export const NORM_EPSILON = 1e-6;

/** Matrix products quantise their weights and input in blocks of this size. */
const BLOCK_SIZE = 128;

/** Adds a linear layer to a graph. */
export type Multiply = (
  graph: OnnxGraph,
  input: Value,
  weights: Weights,
  bias: Float32Array,
) => Value;

const multiplyInBlocks: Multiply = (graph, input, weights, bias) => {
  const [outputs = 0, inputs = 0] = weights.shape;
  if (inputs % BLOCK_SIZE !== 0) throw new Error(`its layers of width ${inputs} are not supported`);
  const { bytes, scales } = quantize(weights.values, BLOCK_SIZE);
  const matrix = graph.constant(bytes, [outputs, inputs / BLOCK_SIZE, BLOCK_SIZE]);
  return graph.apply(
    'com.microsoft.MatMulNBits',
    [input, matrix, graph.constant(scales), '', '', graph.constant(bias)],
    { K: inputs, N: outputs, bits: 8, block_size: BLOCK_SIZE, accuracy_level: 4 },
  );
};

export async function pictureTower(
  read: ReadWeights,
  config: TowerConfig = {},
  multiply = multiplyInBlocks,
): Promise<Uint8Array> {
  const tower = new Tower((name) => read(`vision_model.${name}`), config, multiply);
  const { graph } = tower;
  const positions = await tower.read('embeddings.position_embedding.weight');
  const kernel = await tower.read('embeddings.patch_embedding.weight');
  const [width = 0, , patch = 0] = kernel.shape;
  const side = Math.sqrt(positions.values.length / width) * patch;

  const pixels = graph.input('pixel_values', 'Float32Array', [1, 3, side, side]);
  const bias = await tower.constant('embeddings.patch_embedding.bias');
  const grid = graph.apply('Conv', [pixels, graph.constant(kernel.values, kernel.shape), bias], {
    strides: [patch, patch],
  });
  const flat = graph.apply('Reshape', [grid, graph.integers([1, width, -1])]);
  const patches = graph.apply('Transpose', [flat], { perm: [0, 2, 1] });
  const encoded = await tower.normalize('post_layernorm', await tower.encode(patches));
  return graph.finish(graph.apply('Flatten', [await tower.pool(encoded)]), OUTPUT);
}

export async function textTower(read: ReadWeights, config: TowerConfig = {}): Promise<Uint8Array> {
  const tower = new Tower((name) => read(`text_model.${name}`), config, multiplyInBlocks);
  const { graph } = tower;
  const tokens = graph.input('input_ids', 'BigInt64Array', ['texts', 'tokens']);
  const words = await tower.lookUp('embeddings.token_embedding.weight', tokens);
  const encoded = await tower.normalize('final_layer_norm', await tower.encode(words));
  const last = graph.apply('Gather', [encoded, graph.integers([-1], [])], { axis: 1 });
  return graph.finish(await tower.linear('head', last), OUTPUT);
}

/** The layers that both towers are made of. Each takes the name of its weights. */
class Tower {
  readonly graph = new OnnxGraph();
  readonly read: ReadWeights;
  readonly #layers: number;
  readonly #heads: number;
  readonly #multiply: Multiply;

  constructor(read: ReadWeights, config: TowerConfig, multiply: Multiply) {
    this.#multiply = multiply;
    this.read = read;
    this.#layers = config.num_hidden_layers ?? 12;
    this.#heads = config.num_attention_heads ?? 12;
  }

  async constant(name: string): Promise<Value> {
    const { values, shape } = await this.read(name);
    return this.graph.constant(values, shape);
  }

  /** Looks up each token's row in an embedding table. */
  async lookUp(name: string, tokens: Value): Promise<Value> {
    const { graph } = this;
    const { values, shape } = await this.read(name);
    const [rows = 0, width = 0] = shape;
    const { bytes, scales } = quantize(values, width);
    const picked = graph.apply('Gather', [graph.constant(bytes, shape), tokens]);
    const numbers = graph.apply('Cast', [picked], { to: ELEMENT_TYPES.Float32Array });
    const centred = graph.apply('Sub', [numbers, graph.constant(Float32Array.of(ZERO_POINT))]);
    const scale = graph.apply('Gather', [graph.constant(scales, [rows, 1]), tokens]);
    return graph.apply('Mul', [centred, scale]);
  }

  async encode(embedded: Value): Promise<Value> {
    let state = this.#add(embedded, await this.constant('embeddings.position_embedding.weight'));
    for (let index = 0; index < this.#layers; index++) {
      const layer = `encoder.layers.${index}`;
      const input = await this.normalize(`${layer}.layer_norm1`, state);
      const attended = this.#attend([
        await this.linear(`${layer}.self_attn.q_proj`, input),
        await this.linear(`${layer}.self_attn.k_proj`, input),
        await this.linear(`${layer}.self_attn.v_proj`, input),
      ]);
      state = this.#add(state, await this.linear(`${layer}.self_attn.out_proj`, attended));
      state = await this.#feedForward(`${layer}.mlp`, `${layer}.layer_norm2`, state);
    }
    return state;
  }

  /** Pools a picture's patches into one vector, by having one learned query attend to them all. */
  async pool(patches: Value): Promise<Value> {
    // The projections of the query, the keys and the values are stored one below the other.
    const { values, shape } = await this.read('head.attention.in_proj_weight');
    const { values: biases } = await this.read('head.attention.in_proj_bias');
    const [, width = 0] = shape;
    const projected = [await this.constant('head.probe'), patches, patches].map((input, third) => {
      const part = (all: Float32Array): Float32Array =>
        all.subarray((third * all.length) / 3, ((third + 1) * all.length) / 3);
      const weights = { values: part(values), shape: [width, width] };
      return this.#multiply(this.graph, input, weights, part(biases));
    });
    const pooled = await this.linear('head.attention.out_proj', this.#attend(projected));
    return this.#feedForward('head.mlp', 'head.layernorm', pooled);
  }

  async normalize(name: string, input: Value): Promise<Value> {
    const weights = [await this.constant(`${name}.weight`), await this.constant(`${name}.bias`)];
    return this.graph.apply('LayerNormalization', [input, ...weights], { epsilon: NORM_EPSILON });
  }

  async linear(name: string, input: Value): Promise<Value> {
    const { values: bias } = await this.read(`${name}.bias`);
    return this.#multiply(this.graph, input, await this.read(`${name}.weight`), bias);
  }

  async #feedForward(name: string, norm: string, state: Value): Promise<Value> {
    const widened = await this.linear(`${name}.fc1`, await this.normalize(norm, state));
    const activated = this.graph.apply('com.microsoft.FastGelu', [widened]);
    return this.#add(state, await this.linear(`${name}.fc2`, activated));
  }

  #attend(queryKeysAndValues: Value[]): Value {
    return this.graph.apply('com.microsoft.MultiHeadAttention', queryKeysAndValues, {
      num_heads: this.#heads,
    });
  }

  #add(one: Value, other: Value): Value {
    return this.graph.apply('Add', [one, other]);
  }
}
