import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { FILES } from '../../src/processing/tagging/local/siglip/files.ts';
import { OnnxGraph } from '../../src/processing/tagging/local/siglip/onnx-graph.ts';
import { OUTPUT } from '../../src/processing/tagging/local/siglip/towers.ts';

const SIDE = 32;
const GRID = 4;
const REGIONS = GRID * GRID;

/** What is measured in each region: its red, green and blue less its grey, and its brightness. */
const MEASURES = [
  [2, -1, -1],
  [-1, 2, -1],
  [-1, -1, 2],
  [0.2, 0.2, 0.2],
];

/** Each measure for each region, then "is a text" and "is a picture". */
export const EMBEDDING_LENGTH = MEASURES.length * REGIONS + 2;

function embedding({ measure, text = 0, picture = 0 }) {
  const regions = MEASURES.flatMap((_, at) => Array(REGIONS).fill(at === measure ? 1 / GRID : 0));
  return [...regions, text, picture];
}

/** A text's embedding is the sum of its words'. One with no colour word is like no picture. */
const WORDS = {
  '<pad>': embedding({}),
  '<unk>': embedding({}),
  red: embedding({ measure: 0 }),
  green: embedding({ measure: 1 }),
  blue: embedding({ measure: 2 }),
  // These are unlike every picture, so that none is taken to show people.
  man: embedding({ picture: -2 }),
  woman: embedding({ picture: -2 }),
  people: embedding({ picture: -2 }),
};

/** With these, a similarity of 0.28 is a good match for a search, and one of 0.2 a weak match. */
const LOGITS = { logScale: Math.log(56), bias: -22.7 };

/**
 * Writes a tiny model with the files, inputs and outputs of a converted SigLIP, and returns the
 * folder. It compares a picture's colours with the words red, green and blue.
 *
 * With a taxonomy of the lines `Colours > Red`, `Colours > Green` and `Colours > Blue`:
 *
 * | Picture                       | Tags                                                           |
 * |-------------------------------|----------------------------------------------------------------|
 * | #ff0000 (or any clear red)    | { label: 'Red', term: 'Colours > Red', confidence: above 0.9 } |
 * | #00ff00, #0000ff              | Green, Blue likewise                                           |
 * | #ffff00                       | Red and Green                                                  |
 * | grey, white or black          | none                                                           |
 *
 * Any term with a colour word in its name or a synonym acts as that colour (`Red kayak`). No other
 * term is given by its name, so the starter taxonomy gives no tags.
 *
 * The embedding follows the colour and brightness of each region in a grid of 4 by 4, so pictures
 * with the same colours in other places can be told apart. Another `variant` is the same model with
 * another fingerprint.
 */
export function writeStandInModel(folder, { variant } = {}) {
  return writeFiles(folder, {
    ...JSON_FILES,
    [FILES.config]: { model_type: 'siglip', logits: LOGITS, variant },
    [FILES.pictures]: pictureTower(),
    [FILES.texts]: textTower(),
  });
}

/** The picture settings, and a tokenizer that knows only `WORDS`. */
export const JSON_FILES = {
  [FILES.pixels]: {
    size: { width: SIDE, height: SIDE },
    rescale_factor: 1 / 255,
    image_mean: [0.5, 0.5, 0.5],
    image_std: [0.5, 0.5, 0.5],
  },
  [FILES.tokenizerConfig]: { pad_token: '<pad>' },
  [FILES.tokenizer]: {
    added_tokens: [],
    normalizer: null,
    pre_tokenizer: { type: 'BertPreTokenizer' },
    post_processor: null,
    decoder: null,
    model: {
      type: 'WordPiece',
      unk_token: '<unk>',
      continuing_subword_prefix: '##',
      vocab: Object.fromEntries(Object.keys(WORDS).map((word, id) => [word, id])),
    },
  },
};

function pictureTower() {
  const graph = new OnnxGraph();
  const region = [SIDE / GRID, SIDE / GRID];
  const pixels = graph.input('pixel_values', 'Float32Array', [1, 3, SIDE, SIDE]);
  const colours = graph.apply('AveragePool', [pixels], { kernel_shape: region, strides: region });
  const weights = Float32Array.from(MEASURES.flat(), (weight) => weight / GRID);
  const measured = graph.apply('Conv', [
    colours,
    graph.constant(weights, [MEASURES.length, 3, 1, 1]),
  ]);
  const parts = [graph.apply('Flatten', [measured]), graph.constant(Float32Array.of(0, 2), [1, 2])];
  return graph.finish(graph.apply('Concat', parts, { axis: 1 }), OUTPUT);
}

function textTower() {
  const graph = new OnnxGraph();
  const rows = Object.values(WORDS);
  const table = graph.constant(Float32Array.from(rows.flat()), [rows.length, EMBEDDING_LENGTH]);
  const tokens = graph.input('input_ids', 'BigInt64Array', ['texts', 64]);
  const words = graph.apply('Gather', [table, tokens]);
  const sum = graph.apply('ReduceSum', [words, graph.integers([1])], { keepdims: 0 });
  const isText = graph.constant(Float32Array.from(embedding({ text: 2 })));
  return graph.finish(graph.apply('Add', [sum, isText]), OUTPUT);
}

/** Writes each file's bytes, or else its content as JSON, and returns the folder. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(folder, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, ArrayBuffer.isView(content) ? content : JSON.stringify(content));
  }
  return folder;
}
