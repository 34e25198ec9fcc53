/** The structs of llama.h and ggml.h that cross by value, at the pinned release. */
import koffi from "koffi";

export type Pointer = bigint;

/** Fields that we never touch are carried through unchanged from the library's defaults. */
export interface ModelParams {
  devices: Pointer | BigUint64Array | null;
  n_gpu_layers: number;
}

export interface ContextParams {
  n_ctx: number;
  n_batch: number;
  n_ubatch: number;
  n_seq_max: number;
  n_threads: number;
  n_threads_batch: number;
  flash_attn_type: number;
  yarn_ext_factor: number;
  type_k: number;
  type_v: number;
  embeddings: boolean;
  offload_kqv: boolean;
  swa_full: boolean;
  kv_unified: boolean;
  cb_eval: Pointer | null;
}

export interface QuantiseParams {
  nthread: number;
  ftype: number;
}

export interface Batch {
  n_tokens: number;
  token: Pointer;
  pos: Pointer;
  n_seq_id: Pointer;
  seq_id: Pointer;
  logits: Pointer;
}

/** The start of `ggml_tensor`. ggml has no functions that give a node's sources or parameters. */
export interface Tensor {
  type: number;
  buffer: Pointer;
  ne: [number, number];
  nb: [number, number];
  op_params: [number, number];
  src: [Pointer, Pointer];
  name: string;
}

export function readTensor(address: Pointer): Tensor {
  return koffi.decode(address, "ggml_tensor") as Tensor;
}

function fields(type: string, names: string): Record<string, string> {
  return Object.fromEntries(names.split(" ").map((name) => [name, type]));
}

export function declareStructs(): void {
  koffi.struct("llama_model_params", {
    ...fields("void *", "devices tensor_buft_overrides"),
    ...fields("int32_t", "n_gpu_layers split_mode load_mode lazy_mode main_gpu"),
    ...fields("void *", "tensor_split progress_callback progress_callback_user_data kv_overrides"),
    ...fields("bool", "vocab_only check_tensors use_extra_bufts no_host no_alloc load_mtp"),
  });
  koffi.struct("llama_context_params", {
    ...fields("uint32_t", "n_ctx n_batch n_ubatch n_seq_max n_rs_seq n_outputs_max n_outputs_max_per_seq"),
    ...fields("int32_t", "n_threads n_threads_batch ctx_type rope_scaling_type pooling_type"),
    ...fields("int32_t", "attention_type flash_attn_type"),
    ...fields("float", "rope_freq_base rope_freq_scale yarn_ext_factor yarn_attn_factor yarn_beta_fast yarn_beta_slow"),
    yarn_orig_ctx: "uint32_t",
    defrag_thold: "float",
    ...fields("void *", "cb_eval cb_eval_user_data"),
    ...fields("int32_t", "type_k type_v"),
    ...fields("void *", "abort_callback abort_callback_data"),
    ...fields("bool", "embeddings offload_kqv no_perf op_offload swa_full kv_unified"),
    samplers: "void *",
    n_samplers: "size_t",
    ctx_other: "void *",
  });
  koffi.struct("llama_model_quantize_params", {
    ...fields("int32_t", "nthread ftype output_tensor_type token_embedding_type"),
    ...fields("bool", "allow_requantize quantize_output_tensor only_copy pure keep_split dry_run"),
    ...fields("void *", "imatrix kv_overrides tt_overrides prune_layers"),
    max_buf_size: "size_t",
  });
  koffi.struct("llama_batch", {
    n_tokens: "int32_t",
    ...fields("void *", "token embd pos n_seq_id seq_id logits"),
  });
  koffi.struct("ggml_tensor", {
    type: "int32_t",
    buffer: "void *",
    ...{ ne: koffi.array("int64_t", 4, "Array"), nb: koffi.array("size_t", 4, "Array") },
    ...{ op: "int32_t", op_params: koffi.array("float", 16, "Array"), flags: "int32_t" },
    src: koffi.array("void *", 10, "Array"),
    ...{ view_src: "void *", view_offs: "size_t", data: "void *" },
    name: koffi.array("char", 64, "String"),
  });
  koffi.proto("bool ggml_backend_sched_eval_callback(void *node, bool asking, void *data)");
  koffi.struct("ggml_init_params", { mem_size: "size_t", mem_buffer: "void *", no_alloc: "bool" });
  koffi.proto("void ggml_log_callback(int level, const char *text, void *data)");
  koffi.proto("void *ggml_threadpool_new(void *params)");
  koffi.proto("void ggml_backend_cpu_set_threadpool(void *backend, void *pool)");
  koffi.proto("void ggml_backend_set_n_threads(void *backend, int threads)");
}

/** Known defaults from the start, middle and end of the largest struct: a shifted layout misreads them. */
export function layoutMatches(defaults: ContextParams): boolean {
  const F16 = 1;
  return (
    defaults.n_ctx === 512 &&
    defaults.n_batch === 2048 &&
    defaults.flash_attn_type === -1 &&
    defaults.yarn_ext_factor === -1 &&
    defaults.type_k === F16 &&
    defaults.type_v === F16 &&
    !defaults.embeddings &&
    defaults.offload_kqv &&
    defaults.swa_full &&
    !defaults.kv_unified
  );
}
