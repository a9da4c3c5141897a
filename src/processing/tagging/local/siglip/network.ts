import { readFile } from 'node:fs/promises';
import { messageOf } from '../../../../platform/errors.ts';
import { unit } from '../../vectors.ts';
import { OUTPUT } from './towers.ts';

// Unless this is set before it loads, the runtime sends reports of its use to Microsoft.
process.env.ORT_DISABLE_TELEMETRY = '1';
const { InferenceSession, Tensor } = await import('onnxruntime-node');

export interface Input {
  name: string;
  values: Float32Array | BigInt64Array;
  shape: number[];
}

/** A tower's graph, loaded into ONNX Runtime. */
export interface Network {
  /** An embedding of unit length for each picture or text in the input. */
  embed(input: Input): Promise<Float32Array[]>;
  close(): Promise<void>;
}

/** Changes a graph as it is loaded. */
type Prepare = (model: Uint8Array) => Uint8Array;

async function openSession(
  file: string,
  threads: number | undefined,
  prepare: Prepare | undefined,
): ReturnType<typeof InferenceSession.create> {
  const options = {
    intraOpNumThreads: threads ?? 0,
    // A thread that spin-waits takes CPU time from the thread that it is waiting for.
    extra: { session: { intra_op: { allow_spinning: '0' } } },
  };
  if (!prepare) return InferenceSession.create(file, options);
  const model = await readFile(file);
  try {
    return await InferenceSession.create(prepare(model), options);
  } catch (cause) {
    throw new SyntaxError(`${file} is no valid model: ${messageOf(cause)}`, { cause });
  }
}

export async function openNetwork(
  file: string,
  threads: number | undefined,
  prepare?: Prepare,
): Promise<Network> {
  const session = await openSession(file, threads, prepare);
  return {
    async embed({ name, values, shape }) {
      const type = values instanceof Float32Array ? 'float32' : 'int64';
      const input = { [name]: new Tensor(type, values, shape) };
      const { data, dims } = (await session.run(input, [OUTPUT]))[OUTPUT]!;
      const [rows = 0, width = 0] = dims;
      return Array.from({ length: rows }, (_, row) =>
        unit((data as Float32Array).subarray(row * width, (row + 1) * width)),
      );
    },
    close: () => session.release(),
  };
}
