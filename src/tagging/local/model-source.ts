import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import path from 'node:path';
import {
  AutoConfig,
  AutoTokenizer,
  env,
  type PreTrainedModel,
  type PreTrainedTokenizer,
  type ProgressInfo,
  type Tensor,
} from '@huggingface/transformers';
import { codeOf, messageOf } from '../../errors.ts';

export interface SourceOptions {
  /** A hub id or an absolute folder. */
  model: string;
  /** The address of a mirror of the hub. */
  hub: string | undefined;
  cache: string;
  threads: number | undefined;
}

export interface ModelConfig {
  model_type: string;
  architectures?: string[];
  id2label?: Record<string, string>;
  problem_type?: string;
  vision_config?: { image_size?: number };
}

export interface Network {
  /** The output of that name, split into rows along its last dimension. */
  run(inputs: Record<string, Tensor>, output: string): Promise<Float32Array[]>;
  dispose(): Promise<unknown>;
}

/** In order of preference. */
const PRECISIONS = [
  { dtype: 'q8', suffix: '_quantized' },
  { dtype: 'fp32', suffix: '' },
] as const;

const ABANDONED_AFTER_MS = 15 * 60_000;

export class MissingWeightsError extends Error {}

/** A model's files: in a folder, or on the hub and then in the cache. */
export class ModelSource {
  readonly model: string;
  readonly cache: string;
  /** Takes a phrase that completes "The model is …". */
  readonly report: (progress: string) => void;
  readonly #threads: number | undefined;
  readonly #fromHub: boolean;
  readonly #folder: string;
  readonly #filesUsed = new Set(['config.json', 'preprocessor_config.json']);

  constructor(options: SourceOptions, report: (progress: string) => void) {
    this.model = options.model;
    this.cache = options.cache;
    this.report = report;
    this.#threads = options.threads;
    this.#fromHub = !path.isAbsolute(options.model);
    this.#folder = path.resolve(options.cache, options.model);
    // Set globally, because the tokenizer's loader ignores these when they are given as options.
    env.cacheDir = options.cache;
    env.useFSCache = env.allowRemoteModels = this.#fromHub;
    env.allowLocalModels = !this.#fromHub;
    env.remoteHost = options.hub || env.remoteHost;
  }

  async config(): Promise<ModelConfig> {
    if (this.#fromHub) await this.#removeAbandonedDownloads();
    else if (!this.#has('config.json')) throw new Error('there is no config.json in that folder');
    return (await AutoConfig.from_pretrained(this.model)) as ModelConfig;
  }

  tokenizer(): Promise<PreTrainedTokenizer> {
    this.#filesUsed.add('tokenizer.json');
    return AutoTokenizer.from_pretrained(this.model);
  }

  /** Whether `onnx/<name>.onnx` is on this machine, in any precision. */
  hasWeights(name: string): boolean {
    return PRECISIONS.some(({ suffix }) => this.#has(`onnx/${name}${suffix}.onnx`));
  }

  /** Loads `onnx/<name>.onnx`, quantised if there is such a file. */
  async network(
    loader: Pick<typeof PreTrainedModel, 'from_pretrained'>,
    name: string,
  ): Promise<Network> {
    const mayDownload = this.#fromHub && !this.hasWeights(name);
    for (const { dtype, suffix } of PRECISIONS) {
      const file = `onnx/${name}${suffix}.onnx`;
      if (!mayDownload && !this.#has(file)) continue;
      try {
        const model = await loader.from_pretrained(this.model, {
          dtype,
          model_file_name: name,
          session_options: {
            intraOpNumThreads: this.#threads ?? 0,
            // A thread that spins while it waits takes the core from the one that it waits for.
            extra: { session: { intra_op: { allow_spinning: '0' } } },
          },
          progress_callback: mayDownload ? this.#downloadReporter(file) : undefined,
        });
        this.#filesUsed.add(file);
        return asNetwork(model, file);
      } catch (error) {
        if ((error as { status?: number }).status !== 404) throw error;
      }
    }
    throw new MissingWeightsError(
      `it has neither onnx/${name}_quantized.onnx nor onnx/${name}.onnx`,
    );
  }

  /** A hash of the files loaded so far: the same on every worker, wherever they lie. */
  async fingerprint(): Promise<string> {
    const hash = createHash('sha256');
    for (const file of this.#filesUsed) {
      const bytes = createReadStream(path.join(this.#folder, file), { highWaterMark: 2 ** 20 });
      for await (const chunk of bytes) hash.update(chunk as Buffer);
    }
    return hash.digest('hex');
  }

  /** Adds the remedy to a failure to load, and drops a download that turned out to be unreadable. */
  async explain(cause: unknown): Promise<Error> {
    let problem = messageOf(cause).replace(/\.$/, '');
    let remedy = 'Check tagging.model: it takes the hub id or the folder of an ONNX model';
    const isDamaged = cause instanceof SyntaxError || /Load model from .* failed/.test(problem);
    if (this.#fromHub && isDamaged) {
      await rm(this.#folder, { recursive: true, force: true });
      problem = `its download is unreadable (${problem})`;
      remedy = 'It will be downloaded again';
    } else if (this.#fromHub && cause instanceof TypeError && cause.cause !== undefined) {
      problem = `the download from ${env.remoteHost} failed (${codeOf(cause) ?? problem})`;
      remedy = 'Check the connection, or set tagging.model to a folder that holds the model';
    }
    return new Error(`${problem}. ${remedy}.`, { cause });
  }

  #has(file: string): boolean {
    return existsSync(path.join(this.#folder, file));
  }

  #downloadReporter(file: string): (info: ProgressInfo) => void {
    let lastTenth = -1;
    return (info) => {
      if (info.status !== 'progress' || info.file !== file) return;
      const tenth = Math.floor(info.progress / 10);
      if (tenth <= lastTenth) return;
      lastTenth = tenth;
      const share = info.total > 0 ? `: ${tenth * 10}% of ${Math.ceil(info.total / 1e6)} MB` : '';
      this.report(`downloading ${path.basename(file)}${share}`);
    };
  }

  /** The library writes to `NAME.tmp.…` and renames, so a killed process leaves only litter. */
  async #removeAbandonedDownloads(): Promise<void> {
    const files = await readdir(this.#folder, { recursive: true }).catch(() => []);
    for (const name of files.filter((file) => file.includes('.tmp.'))) {
      const file = path.join(this.#folder, name);
      const stats = await stat(file).catch(() => undefined);
      if (stats && Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS) await rm(file, { force: true });
    }
  }
}

function asNetwork(model: PreTrainedModel, file: string): Network {
  return {
    async run(inputs, output) {
      const outputs = (await model.forward(inputs)) as Record<string, Tensor | undefined>;
      const tensor = outputs[output];
      if (!tensor) throw new Error(`${file} has no output named ${output}`);
      const values = tensor.data as Float32Array;
      const width = tensor.dims.at(-1) ?? values.length;
      return Array.from({ length: values.length / width }, (_, row) =>
        values.subarray(row * width, (row + 1) * width),
      );
    },
    dispose: () => model.dispose(),
  };
}
