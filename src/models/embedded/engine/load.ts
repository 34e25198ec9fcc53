import { promisify } from "node:util";
import { InputError, ThinkfoldError } from "../../../support/errors.js";
import { alignUp } from "../files/gguf/format.js";
import { freeMemory } from "../memory.js";
import type { Llama } from "../native/bindings.js";
import type { Library } from "../native/library.js";
import type { ContextParams, Pointer } from "../native/structs.js";
import { startThreads } from "../native/threads.js";
import type { EngineLimits } from "./backend.js";
import { batchSize, type LoadedContext } from "./llama-backend.js";
import { hasExperts, quantisationOf, shapeOf } from "./model-metadata.js";
import type { LoadRequest } from "./protocol.js";
import { CELL_STEP, cacheCells, limitsFor } from "./sizing.js";

export async function loadWeights(library: Library, { path, useGpu }: LoadRequest): Promise<Pointer> {
  const { llama } = library;
  const params = llama.model_default_params();
  // An empty list of devices keeps even large batches off the GPU.
  if (!useGpu) Object.assign(params, { n_gpu_layers: 0, devices: new BigUint64Array(1) });
  const model = await promisify(llama.model_load_from_file.async)(path, params);
  if (model === null) {
    const cause = library
      .takeErrors()
      .split("; ")[0]
      ?.replace(/^\w+: (error loading model: )?/, "");
    if (/alloc|out of (device )?memory/i.test(cause ?? "")) {
      const fix = useGpu ? "a smaller model or --device cpu" : "a smaller model";
      throw new ThinkfoldError("out-of-memory", `There is not enough memory for ${path} (${cause}). Use ${fix}.`);
    }
    throw new InputError("bad-model", `llama.cpp cannot load ${path}: ${cause}. Use the GGUF of a chat model.`);
  }
  if (llama.model_has_encoder(model) || llama.model_is_diffusion(model)) throw notAChatModel(path);
  return model;
}

function notAChatModel(path: string): InputError {
  return new InputError("bad-model", `${path} does not write text token by token. Use the GGUF of a chat model.`);
}

function contextParams(llama: Llama, limits: EngineLimits, threads: number): ContextParams {
  return {
    ...llama.context_default_params(),
    n_ctx: limits.cells,
    n_batch: Math.max(batchSize(limits), limits.sequences + 1),
    n_ubatch: Math.max(batchSize(limits), limits.sequences + 1),
    n_seq_max: limits.sequences + 1,
    n_threads: threads,
    n_threads_batch: threads,
    kv_unified: true,
  };
}

/** Free memory is only an estimate, so a cache that cannot be allocated is halved, unless its size was given. */
export async function createContext(library: Library, model: Pointer, request: LoadRequest): Promise<LoadedContext> {
  const { llama } = library;
  const { threads, useGpu, cacheTokens } = request;
  const shape = shapeOf(llama, model);
  // Mapped weights count as free memory, but pushing them out would make every step read the disk.
  const freeBytes = useGpu
    ? library.gpus().reduce((sum, gpu) => sum + gpu.freeBytes, 0)
    : freeMemory() - Number(llama.model_size(model));
  const machine = { freeBytes, threads, gpu: useGpu };
  let cells = cacheTokens === undefined ? cacheCells(machine, shape) : alignUp(cacheTokens, CELL_STEP);
  const tooLarge = (): ThinkfoldError =>
    new ThinkfoldError(
      "out-of-memory",
      `A KV cache of ${cells} tokens (${Math.ceil((cells * shape.bytesPerToken) / 2 ** 20)} MB) could not be made: ` +
        `${library.takeErrors() || "not enough memory is free"}. Lower --cache-tokens or use a smaller model.`,
    );
  if (cacheTokens !== undefined && cells * shape.bytesPerToken > Math.max(freeBytes, freeMemory())) throw tooLarge();
  for (;;) {
    const limits = limitsFor(machine, shape, cells);
    const params = contextParams(llama, limits, threads);
    const context = await promisify(llama.init_from_model.async)(model, params);
    if (context !== null) {
      if (llama.get_memory(context) === null) throw notAChatModel(request.path);
      const pads = !useGpu && !shape.recurrent && !hasExperts(llama, model);
      const quantisation = quantisationOf(llama, model);
      const traits = { recurrent: shape.recurrent, slidingWindow: llama.model_n_swa(model), pads, quantisation };
      return { model, params, context, threads: startThreads(library, threads), limits, ...traits };
    }
    if (cacheTokens !== undefined || cells <= CELL_STEP) throw tooLarge();
    library.takeErrors();
    cells = alignUp(cells / 2, CELL_STEP);
  }
}
