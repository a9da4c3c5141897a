import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { SOURCE_FILES } from '../../../src/processing/tagging/local/siglip/convert.ts';
import { JSON_FILES, writeFiles } from '../../support/stand-in-model.ts';

const WIDTH = 128;
const LAYERS = 2;

function shapes() {
  const all = { logit_scale: [1], logit_bias: [1] };
  const norm = (name) =>
    Object.assign(all, { [`${name}.weight`]: [WIDTH], [`${name}.bias`]: [WIDTH] });
  const linear = (name, outputs = WIDTH, inputs = WIDTH) =>
    Object.assign(all, { [`${name}.weight`]: [outputs, inputs], [`${name}.bias`]: [outputs] });
  for (const tower of ['vision_model', 'text_model']) {
    for (let index = 0; index < LAYERS; index++) {
      const layer = `${tower}.encoder.layers.${index}`;
      for (const name of ['layer_norm1', 'layer_norm2']) norm(`${layer}.${name}`);
      for (const name of ['q', 'k', 'v', 'out']) linear(`${layer}.self_attn.${name}_proj`);
      linear(`${layer}.mlp.fc1`, 2 * WIDTH);
      linear(`${layer}.mlp.fc2`, WIDTH, 2 * WIDTH);
    }
  }
  for (const name of ['attention.out_proj', 'mlp.fc1', 'mlp.fc2'])
    linear(`vision_model.head.${name}`);
  for (const name of ['post_layernorm', 'head.layernorm']) norm(`vision_model.${name}`);
  norm('text_model.final_layer_norm');
  linear('text_model.head');
  return {
    ...all,
    'text_model.embeddings.position_embedding.weight': [64, WIDTH],
    'text_model.embeddings.token_embedding.weight': [100, WIDTH],
    'vision_model.embeddings.position_embedding.weight': [4, WIDTH],
    'vision_model.embeddings.patch_embedding.weight': [WIDTH, 3, 16, 16],
    'vision_model.embeddings.patch_embedding.bias': [WIDTH],
    'vision_model.head.probe': [1, 1, WIDTH],
    'vision_model.head.attention.in_proj_weight': [3 * WIDTH, WIDTH],
    'vision_model.head.attention.in_proj_bias': [3 * WIDTH],
  };
}

/** A SigLIP of two layers with meaningless weights, as its makers would publish it. Gives its release. */
export function writeTinySiglip(folder) {
  const index = {};
  let length = 0;
  for (const [name, shape] of Object.entries(shapes())) {
    const bytes = shape.reduce((product, size) => product * size, 4);
    index[name] = { dtype: 'F32', shape, data_offsets: [length, (length += bytes)] };
  }
  const header = Buffer.from(JSON.stringify(index));
  const weights = Float32Array.from({ length: length / 4 }, (_, at) => Math.sin(at ** 2) / 3);
  const parts = [BigUint64Array.of(BigInt(header.length)).buffer, header, weights.buffer];

  const tower = { num_hidden_layers: LAYERS, num_attention_heads: 2 };
  writeFiles(folder, {
    ...JSON_FILES,
    'config.json': { model_type: 'siglip', vision_config: tower, text_config: tower },
    'model.safetensors': Buffer.concat(parts.map((it) => Buffer.from(it))),
  });

  const files = SOURCE_FILES.map((name) => {
    const bytes = readFileSync(path.join(folder, name));
    return { name, bytes: bytes.length, sha256: createHash('sha256').update(bytes).digest('hex') };
  });
  return { revision: 'pinned', files };
}
