import { open } from "node:fs/promises";
import { InputError } from "../../../../support/errors.js";
import { unreadable } from "../../../../support/file-errors.js";
import {
  alignUp,
  DEFAULT_ALIGNMENT,
  elementCount,
  MAGIC,
  TENSOR_TYPES,
  type TensorType,
  VALUE_TYPE,
} from "./format.js";
import { GgufError, HeaderCursor } from "./header-cursor.js";

export type GgufScalar = number | boolean | string;

export interface GgufTensor {
  name: string;
  type: TensorType;
  /** From the start of the file. */
  offset: number;
  bytes: number;
}

export interface GgufHeader {
  fileBytes: number;
  /** Arrays are skipped, which is what makes reading quick. */
  metadata: Map<string, GgufScalar>;
  tensors: GgufTensor[];
}

const MAX_KEYS = 20_000;
const MAX_TENSORS = 200_000;
const MAX_DIMENSIONS = 4;
const LFS_POINTER = "version https://git-lfs";

const FIXED_SIZE_VALUES = new Map<number, { bytes: number; read: (data: Buffer) => GgufScalar }>([
  [VALUE_TYPE.uint8, { bytes: 1, read: (data) => data.readUInt8() }],
  [VALUE_TYPE.int8, { bytes: 1, read: (data) => data.readInt8() }],
  [VALUE_TYPE.uint16, { bytes: 2, read: (data) => data.readUInt16LE() }],
  [VALUE_TYPE.int16, { bytes: 2, read: (data) => data.readInt16LE() }],
  [VALUE_TYPE.uint32, { bytes: 4, read: (data) => data.readUInt32LE() }],
  [VALUE_TYPE.int32, { bytes: 4, read: (data) => data.readInt32LE() }],
  [VALUE_TYPE.float32, { bytes: 4, read: (data) => data.readFloatLE() }],
  [VALUE_TYPE.bool, { bytes: 1, read: (data) => data.readUInt8() !== 0 }],
  [VALUE_TYPE.uint64, { bytes: 8, read: (data) => Number(data.readBigUInt64LE()) }],
  [VALUE_TYPE.int64, { bytes: 8, read: (data) => Number(data.readBigInt64LE()) }],
  [VALUE_TYPE.float64, { bytes: 8, read: (data) => data.readDoubleLE() }],
]);

const TYPES_BY_CODE = new Map<number, TensorType>(
  Object.entries(TENSOR_TYPES).map(([type, { code }]) => [code, type as TensorType]),
);

function corrupt(detail: string): GgufError {
  return new GgufError(`is corrupt: its header gives ${detail}`);
}

function readValue(cursor: HeaderCursor): GgufScalar | undefined {
  const type = cursor.uint32();
  if (type === VALUE_TYPE.string) return cursor.string();
  const isArray = type === VALUE_TYPE.array;
  const itemType = isArray ? cursor.uint32() : type;
  const count = isArray ? cursor.uint64() : 1;
  if (itemType === VALUE_TYPE.string) {
    cursor.expect(count * 8);
    for (let item = 0; item < count; item++) cursor.skip(cursor.uint64());
    return undefined;
  }
  const fixed = FIXED_SIZE_VALUES.get(itemType);
  if (fixed === undefined) throw corrupt("an unknown kind of value");
  if (!isArray) return fixed.read(cursor.bytes(fixed.bytes));
  cursor.skip(count * fixed.bytes);
  return undefined;
}

function readTensor(cursor: HeaderCursor): GgufTensor {
  const name = cursor.string();
  const rank = cursor.uint32();
  if (rank > MAX_DIMENSIONS) throw corrupt(`a tensor ${rank} dimensions`);
  const dimensions = Array.from({ length: rank }, () => cursor.uint64());
  const code = cursor.uint32();
  const type = TYPES_BY_CODE.get(code);
  if (type === undefined) throw new GgufError(`has tensors of type ${code}, which this llama.cpp cannot read`);
  const block = TENSOR_TYPES[type];
  const bytes = Math.ceil(elementCount(dimensions) / block.weights) * block.bytes;
  return { name, type, offset: cursor.uint64(), bytes };
}

function readSignature(cursor: HeaderCursor, fileBytes: number): void {
  if (fileBytes === 0) throw new GgufError("is empty, not a GGUF file");
  const magic = cursor.bytes(Math.min(fileBytes, MAGIC.length)).toString("latin1");
  if (magic !== MAGIC) {
    const opening = magic + cursor.bytes(Math.min(fileBytes, LFS_POINTER.length) - magic.length).toString("latin1");
    throw new GgufError(opening === LFS_POINTER ? "is a Git LFS pointer, not a GGUF file" : "is not a GGUF file");
  }
  const version = cursor.uint32();
  if (version !== 2 && version !== 3) throw new GgufError(`is GGUF version ${version}, and only 2 and 3 can be read`);
}

function parseHeader(cursor: HeaderCursor, fileBytes: number): GgufHeader {
  readSignature(cursor, fileBytes);
  const tensorCount = cursor.uint64();
  const keyCount = cursor.uint64();
  if (tensorCount > MAX_TENSORS || keyCount > MAX_KEYS) throw corrupt("an impossible count");

  const metadata = new Map<string, GgufScalar>();
  for (let index = 0; index < keyCount; index++) {
    const key = cursor.string();
    const value = readValue(cursor);
    if (value !== undefined) metadata.set(key, value);
  }
  const tensors = Array.from({ length: tensorCount }, () => readTensor(cursor));

  const alignment = metadata.get("general.alignment") ?? DEFAULT_ALIGNMENT;
  if (typeof alignment !== "number" || !Number.isInteger(Math.log2(alignment))) throw corrupt("a wrong alignment");
  const dataStart = alignUp(cursor.position, alignment);
  let end = 0;
  for (const tensor of tensors) {
    tensor.offset += dataStart;
    end = Math.max(end, tensor.offset + tensor.bytes);
  }
  if (!Number.isSafeInteger(end)) throw corrupt("an impossible size");
  if (end > fileBytes) throw new GgufError(`is cut off: it has ${fileBytes} of ${end} bytes`);
  return { fileBytes, metadata, tensors };
}

/** Reads one GGUF file's header, and checks that every tensor lies inside the file. */
export async function readGgufHeader(path: string): Promise<GgufHeader> {
  try {
    const file = await open(path);
    try {
      const { size } = await file.stat();
      return parseHeader(new HeaderCursor(file.fd, size), size);
    } finally {
      await file.close();
    }
  } catch (error) {
    if (!(error instanceof GgufError)) throw unreadable(path, error);
    throw new InputError("bad-model", `${path} ${error.message}. Download it again, or use another GGUF.`);
  }
}
