import { alignUp, elementCount, MAGIC, TENSOR_TYPES, type TensorType, tensorBytes, VALUE_TYPE } from "./format.js";

export type GgufValue =
  | { uint32: number }
  | { int32: number }
  | { float32: number }
  | { int32s: readonly number[] }
  | boolean
  | string
  | readonly string[];

/** Keys whose value is undefined are left out. */
export type GgufMetadata = Record<string, GgufValue | undefined>;

export interface TensorLayout {
  name: string;
  /** As PyTorch gives it: rows first. */
  shape: readonly number[];
  type: TensorType;
}

const VERSION = 3;

class ByteWriter {
  private buffer: Buffer = Buffer.alloc(1 << 16);
  private length = 0;

  /** Makes room for `bytes` more and has `fill` write them. */
  put(bytes: number, fill: (buffer: Buffer, at: number) => void): this {
    if (this.length + bytes > this.buffer.length) this.buffer = Buffer.concat([this.buffer], (this.length + bytes) * 2);
    fill(this.buffer, this.length);
    this.length += bytes;
    return this;
  }

  uint32(value: number): this {
    return this.put(4, (buffer, at) => buffer.writeUInt32LE(value, at));
  }

  int32(value: number): this {
    return this.put(4, (buffer, at) => buffer.writeInt32LE(value, at));
  }

  uint64(value: number): this {
    return this.uint32(value % 2 ** 32).uint32(Math.floor(value / 2 ** 32));
  }

  string(text: string): this {
    const bytes = Buffer.byteLength(text);
    return this.uint64(bytes).put(bytes, (buffer, at) => buffer.write(text, at));
  }

  padded(): Buffer {
    return Buffer.concat([this.buffer.subarray(0, this.length)], alignUp(this.length));
  }
}

function writeValue(out: ByteWriter, value: GgufValue): void {
  if (typeof value === "string") out.uint32(VALUE_TYPE.string).string(value);
  else if (typeof value === "boolean") out.uint32(VALUE_TYPE.bool).put(1, (data, at) => data.writeUInt8(+value, at));
  else if ("uint32" in value) out.uint32(VALUE_TYPE.uint32).uint32(value.uint32);
  else if ("int32" in value) out.uint32(VALUE_TYPE.int32).int32(value.int32);
  else if ("float32" in value)
    out.uint32(VALUE_TYPE.float32).put(4, (data, at) => data.writeFloatLE(value.float32, at));
  else if ("int32s" in value) {
    out.uint32(VALUE_TYPE.array).uint32(VALUE_TYPE.int32).uint64(value.int32s.length);
    for (const item of value.int32s) out.int32(item);
  } else {
    out.uint32(VALUE_TYPE.array).uint32(VALUE_TYPE.string).uint64(value.length);
    for (const item of value) out.string(item);
  }
}

/** The bytes that a tensor takes in the file, with the padding after it. */
export function paddedBytes({ shape, type }: TensorLayout): number {
  return alignUp(tensorBytes(type, elementCount(shape)));
}

/** Everything in a GGUF before the tensors' data, which must follow in the same order. */
export function encodeGgufHeader(metadata: GgufMetadata, tensors: readonly TensorLayout[]): Buffer {
  const entries = Object.entries(metadata).filter((entry): entry is [string, GgufValue] => entry[1] !== undefined);
  const out = new ByteWriter().put(MAGIC.length, (buffer, at) => buffer.write(MAGIC, at));
  out.uint32(VERSION).uint64(tensors.length).uint64(entries.length);
  for (const [key, value] of entries) writeValue(out.string(key), value);
  let offset = 0;
  for (const tensor of tensors) {
    out.string(tensor.name).uint32(tensor.shape.length);
    for (const size of tensor.shape.toReversed()) out.uint64(size);
    out.uint32(TENSOR_TYPES[tensor.type].code).uint64(offset);
    offset += paddedBytes(tensor);
  }
  return out.padded();
}
