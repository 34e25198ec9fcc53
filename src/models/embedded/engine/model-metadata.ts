import type { Llama } from "../native/bindings.js";
import type { Pointer } from "../native/structs.js";
import type { ModelShape } from "./sizing.js";

/** The KV cache is F16. */
const BYTES_PER_CACHE_VALUE = 2;

/** Calls a function that works like `snprintf`. A negative length means that it has no such text. */
function textFrom(write: (buffer: Buffer, bytes: number) => number): string | undefined {
  const buffer = Buffer.alloc(256);
  const length = write(buffer, buffer.length);
  return length < 0 ? undefined : buffer.toString("utf8", 0, length);
}

export function metadata(llama: Llama, model: Pointer, key: string): string | undefined {
  return textFrom((buffer, bytes) => llama.model_meta_val_str(model, key, buffer, bytes));
}

export function hasExperts(llama: Llama, model: Pointer): boolean {
  return Number(metadata(llama, model, `${metadata(llama, model, "general.architecture")}.expert_count`)) > 1;
}

/** llama.cpp describes a model as "llama 360M Q4_0" or "qwen3 4B Q4_K - Medium". */
export function quantisationOf(llama: Llama, model: Pointer): string {
  const description = textFrom((buffer, bytes) => llama.model_desc(model, buffer, bytes)) ?? "";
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
