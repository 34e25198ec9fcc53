import { CpuGraph } from "../../native/cpu-graph.js";
import type { Library } from "../../native/library.js";
import type { Pointer } from "../../native/structs.js";
import type { LayerHook } from "../layer-hook.js";
import type { LlamaBackend } from "../llama-backend.js";
import { checkLens, LogitLens } from "./lens.js";
import { cannotRead, readLmHead } from "./lm-head.js";
import { plainMatrix } from "./output-matrix.js";
import { Projector } from "./projector.js";

/** Several sequences at once, so that the check also covers which row is whose. */
const TRIAL_TOKENS = [50, 100, 150];

/** Builds the lens from a trial decode and checks it against that decode's logits. The cache must be empty. */
export async function openLens(
  library: Library,
  backend: LlamaBackend,
  hook: LayerHook,
  modelPath: string,
): Promise<LogitLens> {
  const { ggml } = library;
  backend.decode(
    TRIAL_TOKENS.map((token, sequence) => ({ sequence, position: 0, tokens: [token], output: true, layers: "all" })),
  );
  const logits = backend.logits().map((row) => row.slice());
  for (const sequence of TRIAL_TOKENS.keys()) backend.truncate(sequence, 0);
  const sizes = Array.from(hook.sizes);
  if (sizes.length === 0 || sizes.some((size) => size === undefined)) {
    throw cannotRead("its graph does not name each layer's output");
  }
  const head = readLmHead(ggml, hook.lastNode as Pointer);
  const matrix = await plainMatrix(ggml, head.matrix, modelPath);
  const projector = new Projector(ggml, new CpuGraph(library, backend.cpu), { ...head, matrix });
  const { width, vocabularySize } = projector;
  if (sizes.some((size) => size !== width * TRIAL_TOKENS.length) || vocabularySize !== logits[0]?.length) {
    throw cannotRead("its layers' outputs do not fit its output matrix");
  }
  const lastStates = TRIAL_TOKENS.map((_, row) => hook.state(sizes.length - 1, row, width));
  checkLens(projector, lastStates, logits);
  return new LogitLens(hook, projector, sizes.length);
}
