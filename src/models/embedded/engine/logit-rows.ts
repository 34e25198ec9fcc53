import { CpuGraph } from "../native/cpu-graph.js";
import type { Library } from "../native/library.js";
import type { Pointer } from "../native/structs.js";
import type { Distribution } from "./backend.js";
import { isGreedy, LogitRow } from "./distribution.js";

/** Enough rows to keep every thread busy, and few enough to stay in the processor's cache. */
const ROWS_AT_ONCE = 16;

/** The passes over the whole vocabulary, on ggml's kernels: `Math.exp` would cost a good part of a step. */
export class LogitRows {
  private readonly many: CpuGraph;
  private readonly one: CpuGraph;

  constructor(
    private readonly library: Library,
    backend: Pointer,
    private readonly size: number,
  ) {
    this.many = new CpuGraph(library, backend);
    this.one = new CpuGraph(library, backend);
  }

  /** `temperature` is the one most likely to be asked for. Each result is valid until the next is taken. */
  *analyse(rows: readonly Float32Array[], temperature: number): Generator<Distribution> {
    const { ggml } = this.library;
    const { size, many } = this;
    for (let first = 0; first < rows.length; first += ROWS_AT_ONCE) {
      const group = rows.slice(first, first + ROWS_AT_ONCE);
      const context = many.begin(size * (3 * ROWS_AT_ONCE + 1));
      const logits = many.matrix(size, group.length);
      for (const [index, row] of group.entries()) logits.values.set(row, index * size);
      const ones = many.matrix(size, 1);
      ones.values.fill(1);
      const sums = ggml.mul_mat(context, logits.tensor, ones.tensor);
      const plain = ggml.soft_max_ext(context, logits.tensor, null, 1, 0);
      const needsPlain = temperature === 1 || isGreedy(temperature);
      const tempered = needsPlain ? plain : ggml.soft_max_ext(context, logits.tensor, null, 1 / temperature, 0);
      many.compute(sums, plain, tempered);

      const totals = many.read(sums, group.length);
      const plainValues = many.read(plain, size * group.length);
      const temperedValues = many.read(tempered, size * group.length);
      for (const [index, row] of group.entries()) {
        const part = (values: Float32Array): Float32Array => values.subarray(index * size, (index + 1) * size);
        const softmax = (asked: number): Float32Array =>
          asked === temperature ? part(temperedValues) : this.softmax(row, asked);
        yield new LogitRow(row, totals[index] as number, part(plainValues), softmax);
      }
    }
  }

  private softmax(row: Float32Array, temperature: number): Float32Array {
    const context = this.one.begin(this.size * 2);
    const logits = this.one.matrix(this.size, 1);
    logits.values.set(row);
    const result = this.library.ggml.soft_max_ext(context, logits.tensor, null, 1 / temperature, 0);
    this.one.compute(result);
    return this.one.read(result, this.size);
  }
}
