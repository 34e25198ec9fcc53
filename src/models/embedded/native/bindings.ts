/** The C functions that the engine calls, under their C names so that llama.h and ggml.h document them. */
import type { Batch, ContextParams, ModelParams, Pointer, QuantiseParams } from "./structs.js";

/** Declares a function from its C prototype. */
export type Bind = <Arguments extends unknown[], Return>(prototype: string) => NativeFunction<Arguments, Return>;

export interface NativeFunction<Arguments extends unknown[], Return> {
  (...values: Arguments): Return;
  /** Runs on a worker thread, so that the process still notices its parent's death. */
  async(...values: [...Arguments, (error: unknown, result: Return) => void]): void;
}

type P = Pointer;

export function bindLlama(bind: Bind) {
  return {
    backend_init: bind<[], void>("void llama_backend_init()"),
    log_set: bind<[P, null], void>("void llama_log_set(ggml_log_callback *, void *)"),
    model_default_params: bind<[], ModelParams>("llama_model_params llama_model_default_params()"),
    context_default_params: bind<[], ContextParams>("llama_context_params llama_context_default_params()"),
    model_quantize_default_params: bind<[], QuantiseParams>(
      "llama_model_quantize_params llama_model_quantize_default_params()",
    ),
    model_quantize: bind<[string, string, QuantiseParams], number>(
      "uint32_t llama_model_quantize(str, str, const llama_model_quantize_params *)",
    ),

    model_load_from_file: bind<[string, ModelParams], P | null>(
      "void *llama_model_load_from_file(str, llama_model_params)",
    ),
    model_get_vocab: bind<[P], P>("void *llama_model_get_vocab(void *)"),
    model_n_ctx_train: bind<[P], number>("int32_t llama_model_n_ctx_train(void *)"),
    model_n_embd: bind<[P], number>("int32_t llama_model_n_embd(void *)"),
    model_n_layer: bind<[P], number>("int32_t llama_model_n_layer(void *)"),
    model_n_head: bind<[P], number>("int32_t llama_model_n_head(void *)"),
    model_n_head_kv: bind<[P], number>("int32_t llama_model_n_head_kv(void *)"),
    model_n_swa: bind<[P], number>("int32_t llama_model_n_swa(void *)"),
    model_n_params: bind<[P], number>("uint64_t llama_model_n_params(void *)"),
    model_size: bind<[P], number>("uint64_t llama_model_size(void *)"),
    model_desc: bind<[P, Buffer, number], number>("int32_t llama_model_desc(void *, void *, size_t)"),
    model_is_recurrent: bind<[P], boolean>("bool llama_model_is_recurrent(void *)"),
    model_is_hybrid: bind<[P], boolean>("bool llama_model_is_hybrid(void *)"),
    model_has_encoder: bind<[P], boolean>("bool llama_model_has_encoder(void *)"),
    model_is_diffusion: bind<[P], boolean>("bool llama_model_is_diffusion(void *)"),
    model_chat_template: bind<[P, null], string | null>("const char *llama_model_chat_template(void *, str)"),
    model_meta_val_str: bind<[P, string, Buffer, number], number>(
      "int32_t llama_model_meta_val_str(void *, str, void *, size_t)",
    ),

    vocab_n_tokens: bind<[P], number>("int32_t llama_vocab_n_tokens(void *)"),
    vocab_bos: bind<[P], number>("int32_t llama_vocab_bos(void *)"),
    vocab_eos: bind<[P], number>("int32_t llama_vocab_eos(void *)"),
    vocab_get_add_bos: bind<[P], boolean>("bool llama_vocab_get_add_bos(void *)"),
    vocab_is_eog: bind<[P, number], boolean>("bool llama_vocab_is_eog(void *, int32_t)"),
    vocab_is_control: bind<[P, number], boolean>("bool llama_vocab_is_control(void *, int32_t)"),
    vocab_get_attr: bind<[P, number], number>("int llama_vocab_get_attr(void *, int32_t)"),
    tokenize: bind<[P, Buffer, number, Int32Array, number, boolean, boolean], number>(
      "int32_t llama_tokenize(void *, void *, int32_t, void *, int32_t, bool, bool)",
    ),
    token_to_piece: bind<[P, number, Buffer, number, number, boolean], number>(
      "int32_t llama_token_to_piece(void *, int32_t, void *, int32_t, int32_t, bool)",
    ),

    sampler_init_grammar: bind<[P, string, string], P | null>("void *llama_sampler_init_grammar(void *, str, str)"),
    sampler_apply: bind<[P, BigUint64Array], void>("void llama_sampler_apply(void *, void *)"),
    sampler_accept: bind<[P, number], void>("void llama_sampler_accept(void *, int32_t)"),
    sampler_free: bind<[P], void>("void llama_sampler_free(void *)"),

    init_from_model: bind<[P, ContextParams], P | null>("void *llama_init_from_model(void *, llama_context_params)"),
    free: bind<[P], void>("void llama_free(void *)"),
    attach_threadpool: bind<[P, P, P], void>("void llama_attach_threadpool(void *, void *, void *)"),
    batch_init: bind<[number, number, number], Batch>("llama_batch llama_batch_init(int32_t, int32_t, int32_t)"),
    decode: bind<[P, Batch], number>("int32_t llama_decode(void *, llama_batch)"),
    synchronize: bind<[P], void>("void llama_synchronize(void *)"),
    get_logits_ith: bind<[P, number], P | null>("void *llama_get_logits_ith(void *, int32_t)"),

    get_memory: bind<[P], P | null>("void *llama_get_memory(void *)"),
    memory_seq_rm: bind<[P, number, number, number], boolean>(
      "bool llama_memory_seq_rm(void *, int32_t, int32_t, int32_t)",
    ),
    memory_seq_cp: bind<[P, number, number, number, number], void>(
      "void llama_memory_seq_cp(void *, int32_t, int32_t, int32_t, int32_t)",
    ),
    memory_seq_pos_min: bind<[P, number], number>("int32_t llama_memory_seq_pos_min(void *, int32_t)"),
    state_seq_get_size: bind<[P, number], number>("size_t llama_state_seq_get_size(void *, int32_t)"),
    state_seq_get_data: bind<[P, Uint8Array, number, number], number>(
      "size_t llama_state_seq_get_data(void *, void *, size_t, int32_t)",
    ),
    state_seq_set_data: bind<[P, Uint8Array, number, number], number>(
      "size_t llama_state_seq_set_data(void *, void *, size_t, int32_t)",
    ),
  };
}

export function bindGgml(base: Bind, registry: Bind) {
  return {
    backend_load_all_from_path: registry<[string], void>("void ggml_backend_load_all_from_path(str)"),
    backend_load: registry<[string], P | null>("void *ggml_backend_load(str)"),
    backend_dev_count: registry<[], number>("size_t ggml_backend_dev_count()"),
    backend_dev_get: registry<[number], P>("void *ggml_backend_dev_get(size_t)"),
    backend_dev_by_type: registry<[number], P | null>("void *ggml_backend_dev_by_type(int)"),
    backend_dev_type: base<[P], number>("int ggml_backend_dev_type(void *)"),
    backend_dev_description: base<[P], string>("const char *ggml_backend_dev_description(void *)"),
    backend_dev_memory: base<[P, BigUint64Array, BigUint64Array], void>(
      "void ggml_backend_dev_memory(void *, void *, void *)",
    ),
    backend_dev_init: base<[P, null], P>("void *ggml_backend_dev_init(void *, str)"),
    backend_dev_backend_reg: base<[P], P>("void *ggml_backend_dev_backend_reg(void *)"),
    backend_reg_get_proc_address: base<[P, string], P>("void *ggml_backend_reg_get_proc_address(void *, str)"),
    backend_graph_compute: base<[P, P], number>("int ggml_backend_graph_compute(void *, void *)"),
    threadpool_params_init: base<[Buffer, number], void>("void ggml_threadpool_params_init(void *, int)"),

    fp16_to_fp32_row: base<[Uint8Array, Uint8Array, number], void>(
      "void ggml_fp16_to_fp32_row(void *, void *, int64_t)",
    ),
    bf16_to_fp32_row: base<[Uint8Array, Uint8Array, number], void>(
      "void ggml_bf16_to_fp32_row(void *, void *, int64_t)",
    ),
    quantize_chunk: base<[number, Uint8Array, Uint8Array, number, number, number, null], number>(
      "size_t ggml_quantize_chunk(int, void *, void *, int64_t, int64_t, int64_t, void *)",
    ),
    validate_row_data: base<[number, Uint8Array, number], boolean>("bool ggml_validate_row_data(int, void *, size_t)"),

    init: base<[{ mem_size: number; mem_buffer: null; no_alloc: boolean }], P>("void *ggml_init(ggml_init_params)"),
    free: base<[P], void>("void ggml_free(void *)"),
    reset: base<[P], void>("void ggml_reset(void *)"),
    new_tensor_2d: base<[P, number, number, number], P>("void *ggml_new_tensor_2d(void *, int, int64_t, int64_t)"),
    mul_mat: base<[P, P, P], P>("void *ggml_mul_mat(void *, void *, void *)"),
    get_data: base<[P], P>("void *ggml_get_data(void *)"),
    soft_max_ext: base<[P, P, null, number, number], P>(
      "void *ggml_soft_max_ext(void *, void *, void *, float, float)",
    ),
    soft_max_inplace: base<[P, P], P>("void *ggml_soft_max_inplace(void *, void *)"),
    rms_norm_inplace: base<[P, P, number], P>("void *ggml_rms_norm_inplace(void *, void *, float)"),
    norm_inplace: base<[P, P, number], P>("void *ggml_norm_inplace(void *, void *, float)"),
    mul_inplace: base<[P, P, P], P>("void *ggml_mul_inplace(void *, void *, void *)"),
    add_inplace: base<[P, P, P], P>("void *ggml_add_inplace(void *, void *, void *)"),
    scale_bias_inplace: base<[P, P, number, number], P>("void *ggml_scale_bias_inplace(void *, void *, float, float)"),
    tanh_inplace: base<[P, P], P>("void *ggml_tanh_inplace(void *, void *)"),
    get_name: base<[P], string>("const char *ggml_get_name(void *)"),
    op_desc: base<[P], string>("const char *ggml_op_desc(void *)"),
    nbytes: base<[P], number>("size_t ggml_nbytes(void *)"),
    backend_buffer_is_host: base<[P], boolean>("bool ggml_backend_buffer_is_host(void *)"),
    backend_tensor_get: base<[P, Float32Array, number, number], void>(
      "void ggml_backend_tensor_get(void *, void *, size_t, size_t)",
    ),
    new_graph_custom: base<[P, number, boolean], P>("void *ggml_new_graph_custom(void *, size_t, bool)"),
    build_forward_expand: base<[P, P], void>("void ggml_build_forward_expand(void *, void *)"),
  };
}

export type Llama = ReturnType<typeof bindLlama>;
export type Ggml = ReturnType<typeof bindGgml>;
