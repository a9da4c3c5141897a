import protobuf from 'protobufjs';

/** The part of the ONNX file format that is needed here. The field numbers are the format's. */
const MODEL = protobuf
  .parse(
    `message Model { optional int64 irVersion = 1; optional Graph graph = 7; repeated Opset opsets = 8; }
     message Opset { optional string domain = 1; optional int64 version = 2; }
     message Graph {
       repeated Node nodes = 1; optional string name = 2; repeated Tensor constants = 5;
       repeated Port inputs = 11; repeated Port outputs = 12;
     }
     message Node {
       repeated string inputs = 1; repeated string outputs = 2; optional string operator = 4;
       repeated Attribute attributes = 5; optional string domain = 7;
     }
     message Attribute {
       optional string name = 1; optional float f = 2; optional int64 i = 3; repeated int64 ints = 8;
       optional int32 type = 20;
     }
     message Tensor {
       repeated int64 shape = 1; optional int32 type = 2; optional string name = 8; optional bytes data = 9;
     }
     message Port { optional string name = 1; optional PortType type = 2; }
     message PortType { optional TensorType tensor = 1; }
     message TensorType { optional int32 type = 1; optional Shape shape = 2; }
     message Shape { repeated Dimension dimensions = 1; }
     message Dimension { optional int64 size = 1; optional string name = 2; }`,
  )
  .root.lookupType('Model');

export const ELEMENT_TYPES = { Float32Array: 1, Uint8Array: 2, BigInt64Array: 7 };

/** The domain of ONNX Runtime's own operators. An operator's name is prefixed with it. */
const RUNTIME_DOMAIN = 'com.microsoft';

type Elements = Float32Array | Uint8Array | BigInt64Array;

/** A whole number, a list of them, or a fraction. */
type Attributes = Record<string, number | number[]>;

/** The name of a value that flows through the graph. */
export type Value = string;

interface Operation {
  operator: string;
  inputs: Value[];
  outputs: Value[];
}

interface Constant {
  name: Value;
  type: number;
  shape: number[];
  data: Uint8Array;
}

interface Parts {
  nodes: Operation[];
  constants: Constant[];
  inputs: object[];
}

/**
 * Returns the value that replaces an operation's result, or undefined to keep the operation. `alike` holds all of the
 * model's operations of its kind, in order.
 */
type Replace = (graph: OnnxGraph, operation: Operation, alike: Operation[]) => Value | undefined;

/** Builds an ONNX model, one operation at a time. */
export class OnnxGraph {
  readonly #nodes: (Operation & { domain?: string; attributes?: object[] })[] = [];
  readonly #constants: Constant[] = [];
  readonly #inputs: object[] = [];
  #count = 0;

  /** Copies a model that `finish` has written, with some of its operations replaced. */
  static rewrite(model: Uint8Array, replace: Replace): Uint8Array {
    const { nodes, constants, inputs } = (MODEL.decode(model) as unknown as { graph: Parts }).graph;
    for (const constant of constants) constant.shape = constant.shape.map(Number);
    const graph = new OnnxGraph();
    graph.#constants.push(...constants);
    graph.#inputs.push(...inputs);
    graph.#count = nodes.length + constants.length;
    for (const node of nodes.slice(0, -1)) {
      const alike = nodes.filter(({ operator }) => operator === node.operator);
      const result = replace(graph, node, alike);
      if (result) graph.apply('Identity', [result], {}, node.outputs[0]);
      else graph.#nodes.push(node);
    }
    const {
      inputs: [result = ''],
      outputs: [name = ''],
    } = nodes.at(-1)!;
    return graph.finish(result, name);
  }

  read(name: Value): Constant {
    const constant = this.#constants.find((each) => each.name === name);
    if (!constant) throw new Error(`the graph has no ${name}`);
    return constant;
  }

  /** A dimension is a size, or a name if it varies. */
  input(name: string, type: keyof typeof ELEMENT_TYPES, shape: (number | string)[]): Value {
    const dimensions = shape.map((size) => (typeof size === 'number' ? { size } : { name: size }));
    const tensor = { type: ELEMENT_TYPES[type], shape: { dimensions } };
    this.#inputs.push({ name, type: { tensor } });
    return name;
  }

  constant(values: Elements, shape = [values.length]): Value {
    const name = `constant${this.#count++}`;
    const type = ELEMENT_TYPES[values[Symbol.toStringTag]];
    const data = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
    this.#constants.push({ name, type, shape, data });
    return name;
  }

  integers(values: number[], shape?: number[]): Value {
    return this.constant(BigInt64Array.from(values, BigInt), shape);
  }

  /** An optional input that is left out is an empty string. */
  apply(
    operator: string,
    inputs: Value[],
    attributes: Attributes = {},
    output = `value${this.#count++}`,
  ): Value {
    const [, domain = '', name = ''] = /^(?:(.*)\.)?(\w+)$/.exec(operator) ?? [];
    this.#nodes.push({
      operator: name,
      domain,
      inputs,
      outputs: [output],
      attributes: Object.entries(attributes).map(([key, value]) => attribute(key, value)),
    });
    return output;
  }

  /** The bytes of the model file, with `result` as its one output. */
  finish(result: Value, name: string): Uint8Array {
    this.apply('Identity', [result], {}, name);
    const outputs = [{ name, type: { tensor: { type: ELEMENT_TYPES.Float32Array } } }];
    const [nodes, inputs] = [this.#nodes, this.#inputs];
    const used = new Set(nodes.flatMap((node) => node.inputs));
    const constants = this.#constants.filter((each) => used.has(each.name));
    return MODEL.encode({
      irVersion: 8,
      opsets: [{ version: 17 }, { domain: RUNTIME_DOMAIN, version: 1 }],
      graph: { name, nodes, constants, inputs, outputs },
    }).finish();
  }
}

function attribute(name: string, value: number | number[]): object {
  if (Array.isArray(value)) return { name, ints: value, type: 7 };
  return Number.isInteger(value) ? { name, i: value, type: 2 } : { name, f: value, type: 1 };
}
