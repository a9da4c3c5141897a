import path from 'node:path';
import { Tokenizer } from '@huggingface/tokenizers';
import { FILES, readJson } from './files.ts';
import { openNetwork } from './network.ts';

export interface TextTower {
  embed(texts: string[]): Promise<Float32Array[]>;
  close(): Promise<void>;
}

interface TokenizerConfig {
  pad_token: string | { content: string };
}

/** The package's own types do not resolve under Node.js's rules for modules. */
type TokenizerClass = new (
  definition: object,
  config: TokenizerConfig,
) => { encode(text: string): { ids: number[] }; token_to_id(token: string): number };

/**
 * SigLIP was trained on texts padded to exactly this length, and gives wrong results for shorter
 * input.
 */
const TOKENS = 64;

export async function openTextTower(
  folder: string,
  threads: number | undefined,
): Promise<TextTower> {
  const tokenize = await openTokenizer(folder);
  const network = await openNetwork(path.join(folder, FILES.texts), threads);
  return {
    async embed(texts) {
      if (texts.length === 0) return [];
      const values = BigInt64Array.from(texts.flatMap(tokenize), BigInt);
      return network.embed({ name: 'input_ids', values, shape: [texts.length, TOKENS] });
    },
    close: () => network.close(),
  };
}

async function openTokenizer(folder: string): Promise<(text: string) => number[]> {
  const config = await readJson<TokenizerConfig>(folder, FILES.tokenizerConfig);
  const definition = await readJson<object>(folder, FILES.tokenizer);
  const tokenizer = new (Tokenizer as TokenizerClass)(definition, config);
  const { pad_token: pad } = config;
  const padding = tokenizer.token_to_id(typeof pad === 'string' ? pad : pad.content);
  return (text) => {
    // The models were trained on lower case.
    const { ids } = tokenizer.encode(text.toLowerCase());
    return Array.from({ length: TOKENS }, (_, at) => ids[at] ?? padding);
  };
}
