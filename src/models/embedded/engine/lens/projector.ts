import koffi from "koffi";
import type { Ggml } from "../../native/bindings.js";
import type { CpuGraph } from "../../native/cpu-graph.js";
import { type Pointer, readTensor } from "../../native/structs.js";
import type { LmHead, LmHeadOperation } from "./lm-head.js";

/** Turns layer states into distributions. A row is valid only until the next is taken. */
export interface Projection {
  /** Over the whole vocabulary, or normalised over `tokens` alone and in their order. */
  probabilities(states: readonly Float32Array[], tokens?: readonly number[]): Iterable<Float32Array>;
}

/** Bounds the working memory to 16 MB. */
const MAX_VALUES_AT_ONCE = 2 ** 22;

/** The model's head, replayed on ggml's kernels with the output matrix still quantised. */
export class Projector implements Projection {
  readonly width: number;
  readonly vocabularySize: number;
  private readonly type: number;
  private readonly rowBytes: number;
  private readonly weights: Uint8Array;

  constructor(
    private readonly ggml: Ggml,
    private readonly graph: CpuGraph,
    private readonly head: LmHead,
  ) {
    const { type, ne, nb } = readTensor(head.matrix);
    [this.width, this.vocabularySize, this.type, this.rowBytes] = [ne[0], ne[1], type, nb[1]];
    this.weights = new Uint8Array(koffi.view(ggml.get_data(head.matrix), ggml.nbytes(head.matrix)));
  }

  probabilities(states: readonly Float32Array[], tokens?: readonly number[]): Iterable<Float32Array> {
    return this.project(states, tokens, true);
  }

  logits(states: readonly Float32Array[]): Iterable<Float32Array> {
    return this.project(states, undefined, false);
  }

  private *project(
    states: readonly Float32Array[],
    tokens: readonly number[] | undefined,
    softmax: boolean,
  ): Generator<Float32Array> {
    const { ggml, graph, head, width } = this;
    const size = tokens?.length ?? this.vocabularySize;
    const rowsAtOnce = Math.max(1, Math.floor(MAX_VALUES_AT_ONCE / (size + width)));
    const matrixFloats = tokens ? Math.ceil((size * this.rowBytes) / 4) : 0;
    const vectorFloats = head.before.length * width + head.after.length * size;
    for (let first = 0; first < states.length; first += rowsAtOnce) {
      const group = states.slice(first, first + rowsAtOnce);
      const context = graph.begin(group.length * (size + width) + matrixFloats + vectorFloats);
      const input = graph.matrix(width, group.length);
      for (const [row, state] of group.entries()) input.values.set(state, row * width);

      const normed = head.before.reduce((node, step) => this.apply(context, node, step), input.tensor);
      const product = ggml.mul_mat(context, tokens ? this.rowsOf(context, tokens) : head.matrix, normed);
      const logits = head.after.reduce((node, step) => this.apply(context, node, step, tokens), product);
      const result = softmax ? ggml.soft_max_inplace(context, logits) : logits;
      graph.compute(result);
      const values = graph.read(result, size * group.length);
      for (let row = 0; row < group.length; row++) yield values.subarray(row * size, (row + 1) * size);
    }
  }

  private rowsOf(context: Pointer, tokens: readonly number[]): Pointer {
    const { ggml, rowBytes } = this;
    const rows = ggml.new_tensor_2d(context, this.type, this.width, tokens.length);
    const bytes = new Uint8Array(koffi.view(ggml.get_data(rows), tokens.length * rowBytes));
    for (const [row, token] of tokens.entries()) {
      bytes.set(this.weights.subarray(token * rowBytes, (token + 1) * rowBytes), row * rowBytes);
    }
    return rows;
  }

  private apply(context: Pointer, node: Pointer, step: LmHeadOperation, tokens?: readonly number[]): Pointer {
    const { ggml } = this;
    switch (step.op) {
      case "RMS_NORM":
        return ggml.rms_norm_inplace(context, node, step.epsilon);
      case "NORM":
        return ggml.norm_inplace(context, node, step.epsilon);
      case "SCALE":
        return ggml.scale_bias_inplace(context, node, step.factor, step.bias);
      case "TANH":
        return ggml.tanh_inplace(context, node);
      case "MUL":
      case "ADD": {
        const { vector } = step;
        const values = tokens && vector.length > 1 ? tokens.map((token) => vector[token] as number) : vector;
        const operand = this.graph.matrix(values.length, 1);
        operand.values.set(values);
        return (step.op === "MUL" ? ggml.mul_inplace : ggml.add_inplace)(context, node, operand.tensor);
      }
    }
  }
}
