import koffi from "koffi";
import { ThinkfoldError } from "../../../support/errors.js";
import type { Ggml } from "./bindings.js";
import type { Library } from "./library.js";
import type { Pointer } from "./structs.js";

export const F32 = 0;
const GRAPH_NODES = 64;
const OVERHEAD_BYTES = 2 ** 17;

export function floatsAt(address: Pointer, count: number): Float32Array {
  return new Float32Array(koffi.view(address, count * Float32Array.BYTES_PER_ELEMENT));
}

/** Small computations on ggml's vector kernels and the engine's threads, in an arena that is reused. */
export class CpuGraph {
  private readonly ggml: Ggml;
  private arena: Pointer = 0n;
  private floats = 0;

  constructor(
    { ggml }: Library,
    private readonly backend: Pointer,
  ) {
    this.ggml = ggml;
  }

  /** Forgets every tensor, and returns a context with room for that many numbers. */
  begin(floats: number): Pointer {
    if (floats > this.floats) {
      if (this.floats > 0) this.ggml.free(this.arena);
      this.arena = this.ggml.init({ mem_size: floats * 4 + OVERHEAD_BYTES, mem_buffer: null, no_alloc: false });
      this.floats = floats;
    }
    this.ggml.reset(this.arena);
    return this.arena;
  }

  matrix(columns: number, rows: number): { tensor: Pointer; values: Float32Array } {
    const tensor = this.ggml.new_tensor_2d(this.arena, F32, columns, rows);
    return { tensor, values: this.read(tensor, columns * rows) };
  }

  compute(...results: Pointer[]): void {
    const graph = this.ggml.new_graph_custom(this.arena, GRAPH_NODES, false);
    for (const result of results) this.ggml.build_forward_expand(graph, result);
    const status = this.ggml.backend_graph_compute(this.backend, graph);
    if (status !== 0) throw new ThinkfoldError("engine-failed", `ggml could not compute a graph (status ${status}).`);
  }

  read(tensor: Pointer, count: number): Float32Array {
    return floatsAt(this.ggml.get_data(tensor), count);
  }
}
