import { z } from "zod";
import { quote } from "../../../../core/suggest.js";
import type { GgufMetadata } from "../gguf/write-header.js";
import { checkJson, damaged, readJson } from "../json-file.js";
import { tokenIdsSchema } from "../sampling.js";
import type { ModelSource } from "../types.js";
import { cannotConvert } from "./refusal.js";
import { type Rope, readRope } from "./rope.js";

const CONFIG = "config.json";
/** llama.cpp's own limit. */
const MOST_LAYERS = 512;

export interface LlamaConfig {
  layers: number;
  width: number;
  feedForwardWidth: number;
  heads: number;
  keyValueHeads: number;
  headSize: number;
  vocabularySize: number;
  contextLength: number;
  normEpsilon: number;
  tiedEmbeddings: boolean;
  attentionBias: boolean;
  feedForwardBias: boolean;
  rope: Rope;
  startId?: number;
  endIds: number[];
}

const identitySchema = z.looseObject({
  model_type: z.string().optional(),
  architectures: z.array(z.string()).nullish(),
  auto_map: z.record(z.string(), z.unknown()).nullish(),
  hidden_act: z.string().default("silu"),
});

const size = z.number().int().min(1).max(1e7);

// The defaults are those of transformers' LlamaConfig.
const shapeSchema = z.object({
  num_hidden_layers: size.max(MOST_LAYERS),
  hidden_size: size,
  intermediate_size: size,
  num_attention_heads: size,
  num_key_value_heads: size.nullish(),
  head_dim: size.nullish(),
  vocab_size: size,
  max_position_embeddings: z.number().int().min(1).max(1e9).default(2048),
  rms_norm_eps: z.number().min(0).default(1e-6),
  tie_word_embeddings: z.boolean().default(false),
  attention_bias: z.boolean().default(false),
  mlp_bias: z.boolean().default(false),
  bos_token_id: z.number().int().nullish(),
  eos_token_id: tokenIdsSchema,
});

function whyNotLlama(config: z.infer<typeof identitySchema>): string | undefined {
  const otherClass = config.architectures?.find((name) => name.toLowerCase() !== "llamaforcausallm");
  if (otherClass !== undefined || config.model_type !== "llama") {
    return `its architecture is ${quote(otherClass ?? config.model_type ?? "not stated")}, and only Llama converts`;
  }
  if (config.auto_map?.AutoModelForCausalLM !== undefined) return "it runs model code of its own";
  if (config.quantization_config != null) return "its weights are already quantised";
  if (!["silu", "swish"].includes(config.hidden_act)) return `its activation is ${quote(config.hidden_act)}, not SiLU`;
  return undefined;
}

export async function readLlamaConfig(source: ModelSource): Promise<LlamaConfig> {
  const json = await readJson(source, CONFIG, identitySchema);
  if (json === undefined) throw cannotConvert(source, `it has no ${CONFIG}`);
  const reason = whyNotLlama(json);
  if (reason !== undefined) throw cannotConvert(source, reason);

  const config = checkJson(source, CONFIG, json, shapeSchema);
  const heads = config.num_attention_heads;
  const keyValueHeads = config.num_key_value_heads ?? heads;
  const headSize = config.head_dim ?? Math.floor(config.hidden_size / heads);
  if (heads % keyValueHeads !== 0 || headSize % 2 !== 0 || headSize === 0) {
    throw damaged(source, CONFIG, "has attention sizes that do not fit together");
  }
  return {
    layers: config.num_hidden_layers,
    width: config.hidden_size,
    feedForwardWidth: config.intermediate_size,
    heads,
    keyValueHeads,
    headSize,
    vocabularySize: config.vocab_size,
    contextLength: config.max_position_embeddings,
    normEpsilon: config.rms_norm_eps,
    tiedEmbeddings: config.tie_word_embeddings,
    attentionBias: config.attention_bias,
    feedForwardBias: config.mlp_bias,
    rope: readRope(source, json, headSize),
    startId: config.bos_token_id ?? undefined,
    endIds: config.eos_token_id ?? [],
  };
}

export function llamaMetadata(config: LlamaConfig): GgufMetadata {
  const { base, linearFactor } = config.rope;
  return {
    "llama.block_count": { uint32: config.layers },
    "llama.context_length": { uint32: config.contextLength },
    "llama.embedding_length": { uint32: config.width },
    "llama.feed_forward_length": { uint32: config.feedForwardWidth },
    "llama.vocab_size": { uint32: config.vocabularySize },
    "llama.attention.head_count": { uint32: config.heads },
    "llama.attention.head_count_kv": { uint32: config.keyValueHeads },
    "llama.attention.key_length": { uint32: config.headSize },
    "llama.attention.value_length": { uint32: config.headSize },
    "llama.attention.layer_norm_rms_epsilon": { float32: config.normEpsilon },
    "llama.rope.dimension_count": { uint32: config.headSize },
    "llama.rope.freq_base": { float32: base },
    "llama.rope.scaling.type": linearFactor === undefined ? undefined : "linear",
    "llama.rope.scaling.factor": linearFactor === undefined ? undefined : { float32: linearFactor },
  };
}
