import { z } from "zod";
import { InputError } from "../../../../support/errors.js";
import { parseJson } from "../../../../support/json-value.js";
import { quote } from "../../../../support/suggest.js";
import { elementCount, type FloatType, TENSOR_TYPES } from "../gguf/format.js";
import { checkJson, damaged, readJson } from "../json-file.js";
import type { ModelFiles } from "../types.js";
import { cannotConvert } from "./cannot-convert.js";

export const SINGLE_FILE = "model.safetensors";
export const SHARD_INDEX = "model.safetensors.index.json";
const LENGTH_BYTES = 8;
/** The format's own limit. */
const MAX_HEADER_BYTES = 100e6;

export interface StoredTensor {
  /** The file that holds it, as a path in its source. */
  shard: string;
  /** From the start of that file. */
  offset: number;
  type: FloatType;
  shape: number[];
}

const count = z.number().int().min(0);
const entrySchema = z.object({ dtype: z.string(), shape: z.array(count), data_offsets: z.tuple([count, count]) });
const indexSchema = z.object({ weight_map: z.record(z.string(), z.string()) });

function isFloatType(type: string): type is FloatType {
  return type === "F32" || type === "F16" || type === "BF16";
}

export async function listShards(source: ModelFiles): Promise<string[]> {
  if (source.files.has(SINGLE_FILE)) return [SINGLE_FILE];
  const index = await readJson(source, SHARD_INDEX, indexSchema);
  const shards = [...new Set(Object.values(index?.weight_map ?? {}))].sort();
  const missing = shards.find((shard) => !source.files.has(shard));
  if (missing !== undefined) {
    throw new InputError("bad-model", `${source.label} lacks the shard ${quote(missing)}. Add it, or use a GGUF.`);
  }
  return shards;
}

async function readShard(source: ModelFiles, shard: string): Promise<[string, StoredTensor][]> {
  const fileBytes = source.files.get(shard) ?? 0;
  const opening = await source.peek(shard, 0, LENGTH_BYTES);
  if (opening.length < LENGTH_BYTES) throw damaged(source, shard, "is cut off inside its header");
  if (opening.toString() === "version ") throw damaged(source, shard, "is a Git LFS pointer, not the weights");
  const headerBytes = Number(opening.readBigUInt64LE());
  if (headerBytes > MAX_HEADER_BYTES) throw damaged(source, shard, "is not a safetensors file");
  const dataStart = LENGTH_BYTES + headerBytes;
  if (dataStart > fileBytes) throw damaged(source, shard, "is cut off inside its header");

  const json = parseJson((await source.peek(shard, LENGTH_BYTES, headerBytes)).toString());
  if (json === undefined) throw damaged(source, shard, "is not a safetensors file");
  const schema = z.object({ __metadata__: z.unknown().optional() }).catchall(entrySchema);
  const { __metadata__: _, ...entries } = checkJson(source, shard, json, schema);
  return Object.entries(entries).map(([name, { dtype: type, shape, data_offsets: offsets }]) => {
    if (!isFloatType(type)) {
      throw cannotConvert(source, `its tensor ${quote(name)} is stored as ${quote(type)}, not BF16, F16 or F32`);
    }
    const [start, end] = offsets;
    if (end - start !== elementCount(shape) * TENSOR_TYPES[type].bytes) {
      throw damaged(source, shard, `gives ${quote(name)} a size that does not fit its shape`);
    }
    if (dataStart + end > fileBytes) throw damaged(source, shard, `is cut off after ${fileBytes} bytes`);
    return [name, { shard, offset: dataStart + start, type, shape }];
  });
}

/** Where each tensor is, by name. Only the shards' headers are read, so nothing large is downloaded. */
export async function readTensorIndex(source: ModelFiles, shards: string[]): Promise<Map<string, StoredTensor>> {
  const tensors = new Map<string, StoredTensor>();
  for (const shard of shards) {
    for (const [name, tensor] of await readShard(source, shard)) {
      if (tensors.has(name)) throw damaged(source, shard, `repeats the tensor ${quote(name)}`);
      tensors.set(name, tensor);
    }
  }
  return tensors;
}
