import koffi from "koffi";
import { readGgufHeader } from "../../files/gguf/read-header.js";
import { splitFilesOf } from "../../files/gguf/split-names.js";
import { readInto } from "../../files/read-range.js";
import type { Ggml } from "../../native/bindings.js";
import { type Pointer, readTensor } from "../../native/structs.js";
import { cannotRead } from "./lm-head.js";

const TENSOR_OVERHEAD_BYTES = 4096;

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
    await readInto(new Uint8Array(koffi.view(ggml.get_data(copy), stored.bytes)), path, stored.offset);
    return copy;
  }
  throw cannotRead(`its output matrix, ${name}, is not in its file`);
}
