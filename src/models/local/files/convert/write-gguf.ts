import { open } from "node:fs/promises";
import { writeAll } from "../cache/disk.js";
import { elementCount, type FloatType, TENSOR_TYPES } from "../gguf/format.js";
import { encodeGgufHeader, type GgufMetadata, paddedBytes, type TensorLayout } from "../gguf/write-header.js";
import { damaged } from "../json-file.js";
import type { ModelSource, Task } from "../types.js";
import { convertFloats } from "./floats.js";
import type { PlannedTensor } from "./llama-tensors.js";

const CHUNK_BYTES = 4 << 20;
/** Flushing as we go keeps the last flush short, and an abort cannot interrupt one. */
const FLUSH_BYTES = 64 << 20;

export type OutputTensor = PlannedTensor & TensorLayout;

/** Vectors are always F32, as llama.cpp needs. Matrices keep their stored type unless `matrixType` is given. */
export function withTypes(tensors: readonly PlannedTensor[], matrixType?: "F32" | "BF16"): OutputTensor[] {
  return tensors.map((tensor) => {
    const { values, shape } = tensor;
    const type: FloatType = values instanceof Float32Array || shape.length === 1 ? "F32" : (matrixType ?? values.type);
    return { ...tensor, type };
  });
}

/** transformers rotates row i of a head with row i + half; llama.cpp rotates neighbours. */
function pairRotaryRows(data: Uint8Array, rowBytes: number, headSize: number): Uint8Array {
  const paired = new Uint8Array(data.length);
  for (let row = 0; row < data.length / rowBytes; row++) {
    const inHead = row % headSize;
    const from = row - inHead + (inHead >> 1) + (inHead % 2) * (headSize / 2);
    paired.set(data.subarray(from * rowBytes, (from + 1) * rowBytes), row * rowBytes);
  }
  return paired;
}

/** A tensor's bytes for the GGUF, a few megabytes at a time. Each piece is valid until the next is asked for. */
async function* tensorChunks(source: ModelSource, tensor: OutputTensor): AsyncGenerator<Uint8Array> {
  const { values, shape, type, rotaryHeadSize } = tensor;
  if (values instanceof Float32Array) {
    yield new Uint8Array(values.buffer);
    return;
  }
  const rowBytes = elementCount(shape.slice(1)) * TENSOR_TYPES[values.type].bytes;
  const totalBytes = elementCount(shape) * TENSOR_TYPES[values.type].bytes;
  // Rows move only within a head, so a chunk is whole heads.
  const unitBytes = rowBytes * (rotaryHeadSize ?? 1);
  const buffer = new Uint8Array(Math.min(totalBytes, Math.ceil(CHUNK_BYTES / unitBytes) * unitBytes));
  const input = await open(source.locate(values.shard));
  try {
    for (let done = 0; done < totalBytes; done += buffer.length) {
      let chunk: Uint8Array = buffer.subarray(0, Math.min(buffer.length, totalBytes - done));
      for (let filled = 0; filled < chunk.length; ) {
        const { bytesRead } = await input.read(chunk, filled, chunk.length - filled, values.offset + done + filled);
        if (bytesRead === 0) throw damaged(source, values.shard, "was cut off while it was being read");
        filled += bytesRead;
      }
      if (rotaryHeadSize !== undefined) chunk = pairRotaryRows(chunk, rowBytes, rotaryHeadSize);
      yield type === values.type || type === "F16" ? chunk : convertFloats(chunk, values.type, type);
    }
  } finally {
    await input.close();
  }
}

export interface GgufJob {
  path: string;
  metadata: GgufMetadata;
  tensors: readonly OutputTensor[];
  /** Whether the file is to be kept, and so must reach the disk. */
  durable: boolean;
}

export async function writeGguf(source: ModelSource, job: GgufJob, task: Task): Promise<void> {
  const header = encodeGgufHeader(job.metadata, job.tensors);
  const total = job.tensors.reduce((bytes, tensor) => bytes + paddedBytes(tensor), header.length);
  const output = await open(job.path, "wx");
  let done = 0;
  let flushed = 0;
  const append = async (data: Uint8Array): Promise<void> => {
    task.signal?.throwIfAborted();
    await writeAll(output, data, done);
    done += data.length;
    if (job.durable && done - flushed > FLUSH_BYTES) {
      await output.datasync();
      flushed = done;
    }
    task.report({ type: "convert", stage: "convert", done, total });
  };
  try {
    await append(header);
    for (const tensor of job.tensors) {
      const end = done + paddedBytes(tensor);
      for await (const chunk of tensorChunks(source, tensor)) await append(chunk);
      if (done < end) await append(new Uint8Array(end - done));
    }
  } finally {
    await output.close();
  }
}
