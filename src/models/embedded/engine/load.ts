import { InputError, ThinkfoldError } from "../../../support/errors.js";
import { freeMemory } from "../memory.js";
import { inBackground, type Llama } from "../native/bindings.js";
import type { Library } from "../native/library.js";
import type { ContextParams, Pointer } from "../native/structs.js";
import { startThreads } from "../native/threads.js";
import type { EngineLimits } from "./backend.js";
import { batchSize, type LoadedContext } from "./llama-backend.js";
import type { LoadRequest } from "./protocol.js";
import { CELL_STEP, cacheCells, limitsFor, type ModelShape } from "./sizing.js";

const BYTES_PER_CACHE_VALUE = 2;

export function metadata(llama: Llama, model: Pointer, key: string): string | undefined {
  const buffer = Buffer.alloc(256);
  const length = llama.model_meta_val_str(model, key, buffer, buffer.length);
  return length < 0 ? undefined : buffer.toString("utf8", 0, length);
}

function hasExperts(llama: Llama, model: Pointer): boolean {
  return Number(metadata(llama, model, `${metadata(llama, model, "general.architecture")}.expert_count`)) > 1;
}

/** llama.cpp describes a model as "llama 360M Q4_0" or "qwen3 4B Q4_K - Medium". */
export function quantisationOf(llama: Llama, model: Pointer): string {
  const buffer = Buffer.alloc(256);
  const description = buffer.toString(
    "utf8",
    0,
    Math.min(buffer.length, llama.model_desc(model, buffer, buffer.length)),
  );
  return /\b(?:[IT]?Q\d|B?F\d\d|all F32|[A-Z]+FP\d).*/.exec(description)?.[0] ?? "unknown";
}

export function shapeOf(llama: Llama, model: Pointer): ModelShape {
  const architecture = metadata(llama, model, "general.architecture");
  const headSize = (part: string): number =>
    Number(metadata(llama, model, `${architecture}.attention.${part}_length`)) ||
    llama.model_n_embd(model) / Math.max(1, llama.model_n_head(model));
  const heads = llama.model_n_layer(model) * Math.max(1, llama.model_n_head_kv(model));
  return {
    bytesPerToken: heads * (headSize("key") + headSize("value")) * BYTES_PER_CACHE_VALUE,
    trainedContextLength: llama.model_n_ctx_train(model),
    recurrent: llama.model_is_recurrent(model) || llama.model_is_hybrid(model),
  };
}

export async function loadWeights(library: Library, { path, useGpu }: LoadRequest): Promise<Pointer> {
  const { llama } = library;
  const params = llama.model_default_params();
  // An empty list of devices keeps even large batches off the GPU.
  if (!useGpu) Object.assign(params, { n_gpu_layers: 0, devices: new BigUint64Array(1) });
  const model = await inBackground(llama.model_load_from_file, path, params);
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
  const inSteps = (cells: number): number => Math.ceil(cells / CELL_STEP) * CELL_STEP;
  let cells = cacheTokens === undefined ? cacheCells(machine, shape) : inSteps(cacheTokens);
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
    const context = await inBackground(llama.init_from_model, model, params);
    if (context !== null) {
      if (llama.get_memory(context) === null) throw notAChatModel(request.path);
      const pads = !useGpu && !shape.recurrent && !hasExperts(llama, model);
      const traits = { recurrent: shape.recurrent, slidingWindow: llama.model_n_swa(model), pads };
      return { model, params, context, threads: startThreads(library, threads), limits, ...traits };
    }
    if (cacheTokens !== undefined || cells <= CELL_STEP) throw tooLarge();
    library.takeErrors();
    cells = inSteps(cells / 2);
  }
}
