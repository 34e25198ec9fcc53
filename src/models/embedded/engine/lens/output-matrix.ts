import { open } from "node:fs/promises";
import koffi from "koffi";
import { readGgufHeader } from "../../files/gguf/read-header.js";
import { splitFilesOf } from "../../files/gguf/split-names.js";
import type { Ggml } from "../../native/bindings.js";
import { type Pointer, readTensor } from "../../native/structs.js";
import { cannotRead } from "./head.js";

const TENSOR_OVERHEAD_BYTES = 4096;
const READ_BYTES = 2 ** 28;

/**
 * The output matrix with its rows in plain order in main memory. llama.cpp's own is used where it is like that;
 * one that is on a GPU, or repacked for the CPU's kernels, is read from the file again.
 */
export async function plainMatrix(ggml: Ggml, matrix: Pointer, modelPath: string): Promise<Pointer> {
  const { name, type, ne, buffer } = readTensor(matrix);
  // A copy that was made for one graph is named "device#weight#0".
  const [, copied] = name.split("#");
  if (copied === undefined && ggml.backend_buffer_is_host(buffer)) return matrix;

  for (const path of splitFilesOf(modelPath)) {
    const stored = (await readGgufHeader(path)).tensors.find((tensor) => tensor.name === (copied ?? name));
    if (!stored) continue;
    const context = ggml.init({ mem_size: stored.bytes + TENSOR_OVERHEAD_BYTES, mem_buffer: null, no_alloc: false });
    const copy = ggml.new_tensor_2d(context, type, ne[0], ne[1]);
    const file = await open(path);
    try {
      for (let at = 0; at < stored.bytes; at += READ_BYTES) {
        const length = Math.min(READ_BYTES, stored.bytes - at);
        await file.read(
          new Uint8Array(koffi.view(ggml.get_data(copy) + BigInt(at), length)),
          0,
          length,
          stored.offset + at,
        );
      }
    } finally {
      await file.close();
    }
    return copy;
  }
  throw cannotRead(`its output matrix, ${name}, is not in its file`);
}
