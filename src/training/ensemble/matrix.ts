/** Matrix products on ggml's CPU kernels, where training spends most of its time. */

import { usableCores } from "../../models/embedded/cores.js";
import { F32, floatsAt } from "../../models/embedded/native/cpu-graph.js";
import { type Library, loadLibrary } from "../../models/embedded/native/library.js";
import { type InstalledBuild, usableBuilds } from "../../models/embedded/native/packages.js";
import type { Pointer } from "../../models/embedded/native/structs.js";
import { startThreads } from "../../models/embedded/native/threads.js";
import { ThinkfoldError } from "../../support/errors.js";

/** ggml's quick kernel takes only sides that are a multiple of its vector's length. */
const BLOCK = 16;
const OVERHEAD_BYTES = 2 ** 17;
const GRAPH_NODES = 4;
const padded = (side: number): number => Math.max(1, Math.ceil(side / BLOCK)) * BLOCK;

let native: { ggml: Library["ggml"]; cpu: Pointer } | undefined;

/** The first call in a process sets the number of threads. */
export function startKernels(threads: number = usableCores()): NonNullable<typeof native> {
  if (native) return native;
  const library = loadLibrary(usableBuilds("cpu")[0] as InstalledBuild);
  native = { ggml: library.ggml, cpu: startThreads(library, threads).cpu };
  return native;
}

/** A matrix that multiplies `count` vectors at a time. It lives outside JavaScript's heap: call `free`. */
export class Matrix {
  private readonly arena: Pointer;
  private readonly graph: Pointer;
  private readonly cells: Float32Array;
  private readonly input: Float32Array;
  private readonly output: Float32Array;
  private readonly stride: number;

  private constructor(
    private readonly rows: number,
    columns: number,
    count: number,
  ) {
    const { ggml } = startKernels();
    const [height, width] = [padded(rows), padded(columns)];
    const floats = height * width + count * (height + width);
    this.stride = width;
    this.arena = ggml.init({ mem_size: floats * 4 + OVERHEAD_BYTES, mem_buffer: null, no_alloc: false });
    const cells = ggml.new_tensor_2d(this.arena, F32, width, height);
    const input = ggml.new_tensor_2d(this.arena, F32, width, count);
    const output = ggml.mul_mat(this.arena, cells, input);
    this.graph = ggml.new_graph_custom(this.arena, GRAPH_NODES, false);
    ggml.build_forward_expand(this.graph, output);
    this.cells = floatsAt(ggml.get_data(cells), width * height).fill(0);
    this.input = floatsAt(ggml.get_data(input), width * count).fill(0);
    this.output = floatsAt(ggml.get_data(output), height * count);
  }

  static ofRows(rows: readonly Float32Array[], length: number, count: number): Matrix {
    const matrix = new Matrix(rows.length, length, count);
    for (const [index, row] of rows.entries()) matrix.cells.set(row, index * matrix.stride);
    return matrix;
  }

  static ofColumns(columns: readonly Float32Array[], length: number, count: number): Matrix {
    const matrix = new Matrix(length, columns.length, count);
    const { cells, stride } = matrix;
    // A block of columns at a time, so that the writes fall on whole cache lines.
    for (let first = 0; first < columns.length; first += BLOCK) {
      const block = columns.slice(first, first + BLOCK);
      for (let row = 0; row < length; row++) {
        for (let column = 0; column < block.length; column++) {
          cells[row * stride + first + column] = (block[column] as Float32Array)[row] as number;
        }
      }
    }
    return matrix;
  }

  times(vectors: readonly Float32Array[]): Float32Array[] {
    const { ggml, cpu } = startKernels();
    for (const [index, vector] of vectors.entries()) this.input.set(vector, index * this.stride);
    const status = ggml.backend_graph_compute(cpu, this.graph);
    if (status !== 0) throw new ThinkfoldError("engine-failed", `ggml could not compute a graph (status ${status}).`);
    const height = padded(this.rows);
    return vectors.map((_, index) => this.output.slice(index * height, index * height + this.rows));
  }

  free(): void {
    startKernels().ggml.free(this.arena);
  }
}
