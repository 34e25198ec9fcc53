import koffi from "koffi";
import type { Library } from "./library.js";
import type { Pointer } from "./structs.js";

const F32 = 0;
const GRAPH_NODES = 4;
const OVERHEAD_BYTES = 2 ** 16;

export function floatsAt(address: Pointer, count: number): Float32Array {
  return new Float32Array(koffi.view(address, count * Float32Array.BYTES_PER_ELEMENT));
}

export function cpuBackend({ ggml, cpu }: Library, threads: number): Pointer {
  const backend = ggml.backend_dev_init(cpu, null);
  const setThreads = ggml.backend_reg_get_proc_address(ggml.backend_dev_backend_reg(cpu), "ggml_backend_set_n_threads");
  koffi.call(setThreads, "ggml_backend_set_n_threads", backend, threads);
  return backend;
}

/** Softmax on ggml's vector kernels: `Math.exp` over a whole vocabulary would cost a good part of a step. */
export function nativeSoftmax(library: Library, size: number): (logits: Float32Array, scale: number) => Float32Array {
  const { ggml } = library;
  const backend = cpuBackend(library, 1);
  const arena = ggml.init({ mem_size: size * 8 + OVERHEAD_BYTES, mem_buffer: null, no_alloc: false });
  let views: { input: Float32Array; output: Float32Array } | undefined;
  return (logits, scale) => {
    ggml.reset(arena);
    const input = ggml.new_tensor_1d(arena, F32, size);
    const output = ggml.soft_max_ext(arena, input, null, scale, 0);
    const graph = ggml.new_graph_custom(arena, GRAPH_NODES, false);
    ggml.build_forward_expand(graph, output);
    // The arena is laid out alike every time, so the views stay valid.
    views ??= { input: floatsAt(ggml.get_data(input), size), output: floatsAt(ggml.get_data(output), size) };
    views.input.set(logits);
    ggml.backend_graph_compute(backend, graph);
    return views.output;
  };
}
