/**
 * The operations from the model's last layer to its logits, read from its own graph. That covers RMS and layer norms,
 * biases, scaled and soft-capped logits without a table of architectures.
 */
import { InputError } from "../../../../support/errors.js";
import type { Ggml } from "../../native/bindings.js";
import { F32 } from "../../native/cpu-graph.js";
import { type Pointer, readTensor } from "../../native/structs.js";

export type LmHeadOperation =
  | { op: "RMS_NORM" | "NORM"; epsilon: number }
  | { op: "MUL" | "ADD"; vector: Float32Array }
  | { op: "SCALE"; factor: number; bias: number }
  | { op: "TANH" };

export interface LmHead {
  before: LmHeadOperation[];
  /** The output matrix, in whatever memory llama.cpp keeps it. */
  matrix: Pointer;
  after: LmHeadOperation[];
}

/** These pick or reshape rows and leave each row's values alone. */
const HARMLESS = new Set(["GET_ROWS", "RESHAPE", "VIEW", "CONT"]);

export function cannotRead(reason: string): InputError {
  return new InputError(
    "unsupported",
    `This model's layers cannot be read: ${reason}. Use a strategy that needs no layers, such as self-certainty.`,
  );
}

function vectorOf(ggml: Ggml, node: Pointer): Float32Array {
  const { type, ne, name } = readTensor(node);
  if (type !== F32 || ggml.nbytes(node) !== ne[0] * 4) throw cannotRead(`${name} is not a plain vector`);
  const vector = new Float32Array(ne[0]);
  ggml.backend_tensor_get(node, vector, 0, vector.byteLength);
  return vector;
}

/** Walks back from the logits to the final norm. */
export function readLmHead(ggml: Ggml, logits: Pointer): LmHead {
  let steps: LmHeadOperation[] = [];
  let output: Omit<LmHead, "before"> | undefined;
  for (let node = logits; ; ) {
    const op = ggml.op_desc(node);
    const { op_params: parameters, src } = readTensor(node);
    const [first, second] = src;
    if (op === "MUL_MAT" && !output) {
      output = { matrix: first, after: steps };
      steps = [];
      node = second;
      continue;
    }
    if ((op === "RMS_NORM" || op === "NORM") && output) {
      return { ...output, before: [{ op, epsilon: parameters[0] }, ...steps] };
    }
    if (op === "MUL" || op === "ADD") steps.unshift({ op, vector: vectorOf(ggml, second) });
    else if (op === "SCALE") steps.unshift({ op, factor: parameters[0], bias: parameters[1] });
    else if (op === "TANH") steps.unshift({ op });
    else if (!HARMLESS.has(op)) throw cannotRead(`its logits pass through an unknown step (${op})`);
    node = first;
  }
}
