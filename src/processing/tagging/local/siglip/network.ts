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

/** `model` is a file, or the bytes of one. */
export async function openNetwork(
  model: string | Uint8Array,
  threads: number | undefined,
): Promise<Network> {
  // The runtime takes either, but declares them as two overloads.
  const session = await InferenceSession.create(model as string, {
    intraOpNumThreads: threads ?? 0,
    // A thread that spin-waits takes CPU time from the thread that it is waiting for.
    extra: { session: { intra_op: { allow_spinning: '0' } } },
  });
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
