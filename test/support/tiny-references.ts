/**
 * Random-weight models whose conversions are held to frozen references. To make the transformers reference again:
 * WRITE_MODELS=FOLDER npx vitest run --project unit transformers.test
 * python bench/support/tiny_reference.py FOLDER > test/fixtures/tiny-transformers.json
 */
import type { TinyLlamaOptions } from "./tiny-llama.js";
import { tinyTokeniser } from "./tiny-tokeniser.js";

const added = (id: number, content: string) => ({
  ...{ id, content, special: false },
  ...{ single_word: false, lstrip: false, rstrip: false, normalized: false },
});
const qwenTokeniser = tinyTokeniser("qwen2");
const QWEN = {
  tokenizer: { ...qwenTokeniser, added_tokens: [...qwenTokeniser.added_tokens, added(267, "<think>")] },
  tokenizerConfig: { bos_token: null, tokenizer_class: "Qwen2Tokenizer" },
};
const SMOLLM3 = {
  tokenizer: { ...tinyTokeniser("llama-bpe"), post_processor: null, model: tinyTokeniser().model },
  tokenizerConfig: { bos_token: null, tokenizer_class: "PreTrainedTokenizerFast" },
};

const kind = (title: string) => ({
  architectures: [`${title}ForCausalLM`],
  model_type: title.toLowerCase(),
  pad_token_id: 0,
  // Five layers have one without rope in SmolLM3. The embeddings are padded, as Qwen's are.
  ...{ num_hidden_layers: 5, vocab_size: 272 },
});
const unstated = { rope_theta: undefined, tie_word_embeddings: undefined, rms_norm_eps: undefined };
const linear = { rope_scaling: { rope_type: "linear", factor: 4 } };
const llama3 = { factor: 8, low_freq_factor: 1, high_freq_factor: 4, original_max_position_embeddings: 32 };

export const TINY_MODELS: Record<string, TinyLlamaOptions> = {
  llama: {
    tokenizerConfig: { tokenizer_class: "PreTrainedTokenizerFast" },
    config: { attention_bias: true, mlp_bias: true, rope_scaling: { rope_type: "llama3", ...llama3 } },
  },
  smollm3: { ...SMOLLM3, config: { ...kind("SmolLM3"), no_rope_layers: [1, 1, 1, 0, 1], head_dim: 32, ...linear } },
  "smollm3-defaults": {
    ...SMOLLM3,
    config: { ...kind("SmolLM3"), ...unstated, num_attention_heads: 8, num_key_value_heads: undefined },
  },
  qwen2: { ...QWEN, config: { ...kind("Qwen2"), sliding_window: 4, use_sliding_window: false, ...linear } },
  // No layer is high enough to get the window.
  "qwen2-defaults": { ...QWEN, config: { ...kind("Qwen2"), ...unstated, use_sliding_window: true } },
  qwen3: { ...QWEN, config: { ...kind("Qwen3"), head_dim: 32, rope_theta: 1e6, ...linear } },
  "qwen3-defaults": { ...QWEN, config: { ...kind("Qwen3"), ...unstated } },
};

/** Rows of 256 values take the K types, and those of 288 take the types that llama.cpp falls back on. */
const WIDE = { hidden_size: 256, num_attention_heads: 8, num_key_value_heads: 2 };

/** Llamas whose GGUFs must stay byte for byte as they were first released. */
export const RELEASED_MODELS: Record<string, TinyLlamaOptions> = {
  // With eleven layers, their order by number is not their order as text.
  deep: { config: { num_hidden_layers: 11, hidden_size: 32, intermediate_size: 256, num_key_value_heads: 1 } },
  wide: {
    dtype: "F16",
    shards: 2,
    config: {
      ...{ ...WIDE, num_hidden_layers: 1, intermediate_size: 288, tie_word_embeddings: false, attention_bias: true },
      rope_scaling: { rope_type: "llama3", ...llama3 },
    },
  },
};
