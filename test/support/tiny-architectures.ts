/** Random-weight GGUFs of several architectures, written without the converter. */
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { encodeGgufHeader } from "../../src/models/embedded/files/gguf/write-header.js";
import { uniformAt } from "../../src/support/random.js";
import { temporaryFolder } from "./tiny-files.js";
import { TINY_CHAT_TEMPLATE, TINY_TOKENS, tinyTokeniser } from "./tiny-tokeniser.js";

const [WIDTH, INNER, HEADS, HEAD, EXPERTS] = [64, 128, 4, 16, 4];
export const TINY_LAYERS = 6;
const VOCABULARY = 272;

const square = (...names) => Object.fromEntries(names.map((name) => [`${name}.weight`, [WIDTH, WIDTH]]));
const norms = (size, ...names) => Object.fromEntries(names.map((name) => [`${name}.weight`, [size]]));
const attention = { ...norms(WIDTH, "attn_norm"), ...square("attn_q", "attn_k", "attn_v", "attn_output") };
const feedForward = (suffix = "", experts = []) => ({
  ...norms(WIDTH, "ffn_norm"),
  [`ffn_gate${suffix}.weight`]: [...experts, INNER, WIDTH],
  [`ffn_up${suffix}.weight`]: [...experts, INNER, WIDTH],
  [`ffn_down${suffix}.weight`]: [...experts, WIDTH, INNER],
});
const qwenAttention = { ...attention, ...norms(HEAD, "attn_q_norm", "attn_k_norm") };
const untied = { "output.weight": [VOCABULARY, WIDTH] };

const ARCHITECTURES = {
  qwen3: { layer: { ...qwenAttention, ...feedForward() }, head: untied },
  qwen3moe: {
    layer: { ...qwenAttention, ...feedForward("_exps", [EXPERTS]), "ffn_gate_inp.weight": [EXPERTS, WIDTH] },
    head: untied,
    keys: {
      expert_count: { uint32: EXPERTS },
      expert_used_count: { uint32: 2 },
      expert_feed_forward_length: { uint32: INNER },
    },
  },
  // The cap is low, so that a lens that left it out would be far off.
  gemma2: {
    layer: { ...attention, ...feedForward(), ...norms(WIDTH, "post_attention_norm", "post_ffw_norm") },
    keys: {
      final_logit_softcapping: { float32: 8 },
      attn_logit_softcapping: { float32: 50 },
      "attention.sliding_window": { uint32: 64 },
    },
  },
  // A layer norm with a bias, and a bias on the logits.
  phi2: {
    layer: {
      ...attention,
      ...{ "attn_norm.bias": [WIDTH], "attn_q.bias": [WIDTH], "attn_k.bias": [WIDTH], "attn_v.bias": [WIDTH] },
      ...{ "attn_output.bias": [WIDTH], "ffn_up.weight": [INNER, WIDTH], "ffn_up.bias": [INNER] },
      ...{ "ffn_down.weight": [WIDTH, INNER], "ffn_down.bias": [WIDTH] },
    },
    head: { ...untied, "output.bias": [VOCABULARY], "output_norm.bias": [WIDTH] },
  },
  granite: { layer: { ...attention, ...feedForward() }, keys: { logit_scale: { float32: 0.5 } } },
  // It overwrites the logits of its image tokens, which the lens cannot follow.
  chameleon: {
    layer: { ...attention, ...feedForward(), "attn_q_norm.weight": [HEADS, HEAD], "attn_k_norm.weight": [HEADS, HEAD] },
    vocabulary: 8200,
  },
};

export async function writeTinyArchitecture(architecture: string, template = TINY_CHAT_TEMPLATE) {
  const { layer, head = {}, keys = {}, vocabulary = VOCABULARY } = ARCHITECTURES[architecture];
  const shapes = { "token_embd.weight": [vocabulary, WIDTH], "output_norm.weight": [WIDTH], ...head };
  for (let block = 0; block < TINY_LAYERS; block++) {
    for (const [name, shape] of Object.entries(layer)) shapes[`blk.${block}.${name}`] = shape;
  }
  const counts = {
    ...{ block_count: TINY_LAYERS, context_length: 2048, embedding_length: WIDTH, feed_forward_length: INNER },
    ...{ "attention.head_count": HEADS, "attention.head_count_kv": HEADS },
    ...{ "attention.key_length": HEAD, "attention.value_length": HEAD },
  };
  const own = {
    ...Object.fromEntries(Object.entries(counts).map(([key, uint32]) => [key, { uint32 }])),
    ...{ "attention.layer_norm_rms_epsilon": { float32: 1e-6 }, "attention.layer_norm_epsilon": { float32: 1e-5 } },
    ...keys,
  };
  const tokens = Array.from({ length: vocabulary }, (_, id) => TINY_TOKENS[id] ?? `word${id}`);
  const metadata = {
    "general.architecture": architecture,
    ...Object.fromEntries(Object.entries(own).map(([key, value]) => [`${architecture}.${key}`, value])),
    ...{ "tokenizer.ggml.model": "gpt2", "tokenizer.ggml.pre": "smollm", "tokenizer.ggml.tokens": tokens },
    "tokenizer.ggml.token_type": { int32s: tokens.map((_, id) => (id < 3 ? 3 : 1)) },
    "tokenizer.ggml.merges": tinyTokeniser().model.merges,
    ...{ "tokenizer.ggml.bos_token_id": { uint32: 1 }, "tokenizer.ggml.eos_token_id": { uint32: 2 } },
    "tokenizer.chat_template": template,
  };
  const layouts = Object.entries(shapes).map(([name, shape]) => ({ name, shape, type: "F32" }));
  const data = layouts.map(({ name, shape }, seed) => {
    // Small embeddings let the layers matter, and a strong final norm makes the distributions peaked.
    const spread = shape[0] === vocabulary ? 0.1 : 0.3;
    const centre = name === "output_norm.weight" ? 16 : Number(name.endsWith("norm.weight"));
    const value = (_, at) => centre + spread * (uniformAt(seed, at) - 0.5);
    return Buffer.from(Float32Array.from({ length: shape.reduce((a, b) => a * b) }, value).buffer);
  });
  const path = join(await temporaryFolder(), `${architecture}.gguf`);
  await writeFile(path, Buffer.concat([encodeGgufHeader(metadata, layouts), ...data]));
  return path;
}
