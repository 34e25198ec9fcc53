import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { TINY_CHAT_TEMPLATE, tinyTokeniser } from "./tiny-tokeniser.js";

export interface TinyTensor {
  shape: number[];
  values: Float32Array;
  /** Overrides the type that the header states. */
  dtype?: string;
}

export interface TinyLlamaOptions {
  seed?: number;
  dtype?: "BF16" | "F16" | "F32";
  shards?: number;
  /** These four are laid over the JSON files of the same names. */
  config?: Record<string, unknown>;
  tokenizer?: Record<string, unknown>;
  tokenizerConfig?: Record<string, unknown>;
  generationConfig?: Record<string, unknown>;
  /** May add, remove or change tensors before they are saved. */
  editTensors?: (tensors: Map<string, TinyTensor>) => void;
}

/** The vocabulary has no padding, so that every token that can be sampled has a text. */
const CONFIG = {
  architectures: ["LlamaForCausalLM"],
  model_type: "llama",
  hidden_size: 64,
  intermediate_size: 128,
  num_hidden_layers: 2,
  num_attention_heads: 4,
  num_key_value_heads: 2,
  vocab_size: 267,
  max_position_embeddings: 2048,
  rms_norm_eps: 1e-5,
  rope_theta: 10_000,
  tie_word_embeddings: true,
  bos_token_id: 1,
  eos_token_id: 2,
};

/** The weights, by their PyTorch names. All are multiples of 1/128 below 2, which every float type holds exactly. */
export function tinyTensors(options: TinyLlamaOptions = {}): Map<string, TinyTensor> {
  const config: typeof CONFIG & Record<string, unknown> = { ...CONFIG, ...options.config };
  let state = options.seed ?? 1;
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (Math.floor((state / 2 ** 32) * 65) - 32) / 128;
  };
  const tensors = new Map<string, TinyTensor>();
  const add = (name: string, shape: number[], mean = 0) => {
    const values = new Float32Array(shape.reduce((a, b) => a * b)).map(() => mean + random());
    tensors.set(name, { shape, values });
  };
  const linear = (name: string, rows: number, columns: number, bias: unknown) => {
    add(`${name}.weight`, [rows, columns]);
    if (bias) add(`${name}.bias`, [rows]);
  };
  const { hidden_size: width, intermediate_size: inner, attention_bias, mlp_bias, model_type } = config;
  const inputBias = attention_bias || model_type === "qwen2";
  const headSize = Number(config.head_dim ?? (model_type === "qwen3" ? 128 : width / config.num_attention_heads));
  const [queries, keys] = [config.num_attention_heads * headSize, (config.num_key_value_heads ?? 4) * headSize];
  add("model.embed_tokens.weight", [config.vocab_size, width]);
  for (let index = 0; index < config.num_hidden_layers; index++) {
    const layer = `model.layers.${index}`;
    add(`${layer}.input_layernorm.weight`, [width], 1);
    linear(`${layer}.self_attn.q_proj`, queries, width, inputBias);
    linear(`${layer}.self_attn.k_proj`, keys, width, inputBias);
    linear(`${layer}.self_attn.v_proj`, keys, width, inputBias);
    linear(`${layer}.self_attn.o_proj`, width, queries, attention_bias);
    if (model_type === "qwen3") for (const of of "qk") add(`${layer}.self_attn.${of}_norm.weight`, [headSize], 1);
    add(`${layer}.post_attention_layernorm.weight`, [width], 1);
    linear(`${layer}.mlp.gate_proj`, inner, width, mlp_bias);
    linear(`${layer}.mlp.up_proj`, inner, width, mlp_bias);
    linear(`${layer}.mlp.down_proj`, width, inner, mlp_bias);
  }
  add("model.norm.weight", [width], 1);
  if (!(config.tie_word_embeddings ?? model_type === "smollm3")) add("lm_head.weight", [config.vocab_size, width]);
  options.editTensors?.(tensors);
  return tensors;
}

/** Right only for values that the type holds exactly. */
export function encodeFloats(values: Float32Array, dtype: string): Buffer {
  if (dtype === "F32") return Buffer.from(values.slice().buffer);
  const half = (bits: number) =>
    bits === 0 ? 0 : ((bits >>> 16) & 0x8000) | (((bits & 0x7fffffff) >>> 13) - (112 << 10));
  const narrowed = new Uint32Array(values.slice().buffer).map((bits) => (dtype === "BF16" ? bits >>> 16 : half(bits)));
  return Buffer.from(new Uint16Array(narrowed).buffer);
}

function encodeSafetensors(tensors: [string, TinyTensor][], dtype: string): Buffer {
  const header: Record<string, unknown> = { __metadata__: { format: "pt" } };
  let offset = 0;
  const blocks = tensors.map(([name, { shape, values, dtype: stated = dtype }]) => {
    const block = encodeFloats(values, stated);
    header[name] = { dtype: stated, shape, data_offsets: [offset, offset + block.length] };
    offset += block.length;
    return block;
  });
  const json = Buffer.from(JSON.stringify(header));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer), json, ...blocks]);
}

/** The files of a random two-layer Llama with a ChatML template, by name. `config` can make it one of Llama's kin. */
export function tinyLlamaFiles(options: TinyLlamaOptions = {}): Record<string, Buffer> {
  const { dtype = "BF16", shards = 1 } = options;
  const json = (value: unknown) => Buffer.from(JSON.stringify(value));
  const files: Record<string, Buffer> = {
    "config.json": json({ ...CONFIG, ...options.config }),
    "generation_config.json": json({ eos_token_id: 2, ...options.generationConfig }),
    "tokenizer.json": json({ ...tinyTokeniser(), ...options.tokenizer }),
    "tokenizer_config.json": json({
      bos_token: "<|im_start|>",
      eos_token: "<|im_end|>",
      chat_template: TINY_CHAT_TEMPLATE,
      ...options.tokenizerConfig,
    }),
  };
  const tensors = [...tinyTensors(options)];
  if (shards === 1) return { ...files, "model.safetensors": encodeSafetensors(tensors, dtype) };

  const shardName = (index: number) => `model-0000${(index % shards) + 1}-of-0000${shards}.safetensors`;
  for (let shard = 0; shard < shards; shard++) {
    const share = tensors.filter((_, index) => index % shards === shard);
    files[shardName(shard)] = encodeSafetensors(share, dtype);
  }
  const weightMap = Object.fromEntries(tensors.map(([name], index) => [name, shardName(index)]));
  return { ...files, "model.safetensors.index.json": json({ metadata: {}, weight_map: weightMap }) };
}

/** Writes a model folder that converts in milliseconds and that llama.cpp then runs. Gives back `folder`. */
export async function writeTinyLlama(folder: string, options: TinyLlamaOptions = {}): Promise<string> {
  await mkdir(folder, { recursive: true });
  for (const [name, content] of Object.entries(tinyLlamaFiles(options))) await writeFile(join(folder, name), content);
  return folder;
}
