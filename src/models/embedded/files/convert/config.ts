import { z } from "zod";
import { quote } from "../../../../support/suggest.js";
import type { GgufMetadata } from "../gguf/write-header.js";
import { checkJson, damaged, readJson } from "../json-file.js";
import { tokenIdsSchema } from "../sampling.js";
import type { ModelFiles } from "../types.js";
import { ARCHITECTURES, type Architecture, type BiasedPart } from "./architectures.js";
import { cannotConvert } from "./cannot-convert.js";
import { checkLayerKinds } from "./layer-kinds.js";
import { type Rope, readRope } from "./rope.js";

const CONFIG = "config.json";
/** llama.cpp's own limit. */
const MAX_LAYERS = 512;

export interface ModelConfig {
  /** The architecture's name in a GGUF. */
  type: string;
  architecture: Architecture;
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
  biased: ReadonlySet<BiasedPart>;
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

// The defaults are transformers' for Llama.
const shapeSchema = z.object({
  num_hidden_layers: size.max(MAX_LAYERS),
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

function architectureOf(source: ModelFiles, config: z.infer<typeof identitySchema>): [string, Architecture] {
  const { model_type: type = "not stated", architectures: classes } = config;
  const architecture = ARCHITECTURES.get(type);
  const otherClass = classes?.find((name) => name.toLowerCase() !== `${type}forcausallm`);
  if (architecture !== undefined && otherClass === undefined) return [type, architecture];
  const known = [...ARCHITECTURES.values()].map(({ title }) => title).join(", ");
  throw cannotConvert(
    source,
    `its architecture is ${quote(otherClass ?? classes?.[0] ?? type)}, and only these convert: ${known}`,
  );
}

function whyNotPlain(config: z.infer<typeof identitySchema>): string | undefined {
  if (config.auto_map?.AutoModelForCausalLM !== undefined) return "it runs model code of its own";
  if (config.quantization_config != null) return "its weights are already quantised";
  if (!["silu", "swish"].includes(config.hidden_act)) return `its activation is ${quote(config.hidden_act)}, not SiLU`;
  return undefined;
}

function biasedParts(
  source: ModelFiles,
  architecture: Architecture,
  config: z.infer<typeof shapeSchema>,
): Set<BiasedPart> {
  const biased = new Set<BiasedPart>();
  for (const [name, when] of Object.entries(architecture.biases)) {
    const part = name as BiasedPart;
    if (when !== true && !config[when]) continue;
    if (architecture.unreadBiases?.includes(part)) {
      throw cannotConvert(source, `it sets ${when}, and llama.cpp's ${architecture.title} lacks some of those biases`);
    }
    biased.add(part);
  }
  return biased;
}

export async function readModelConfig(source: ModelFiles): Promise<ModelConfig> {
  const stated = await readJson(source, CONFIG, identitySchema);
  if (stated === undefined) throw cannotConvert(source, `it has no ${CONFIG}`);
  const [type, architecture] = architectureOf(source, stated);
  const reason = whyNotPlain(stated);
  if (reason !== undefined) throw cannotConvert(source, reason);

  const json = { ...architecture.defaults, ...stated };
  const config = checkJson(source, CONFIG, json, shapeSchema);
  const heads = config.num_attention_heads;
  const keyValueHeads = config.num_key_value_heads ?? heads;
  const headSize = config.head_dim ?? Math.floor(config.hidden_size / heads);
  if (heads % keyValueHeads !== 0 || headSize % 2 !== 0 || headSize === 0) {
    throw damaged(source, CONFIG, "has attention sizes that do not fit together");
  }
  if (architecture.headsFillWidth && heads * headSize !== config.hidden_size) {
    throw cannotConvert(source, "its heads together are not as wide as the model, as llama.cpp assumes");
  }
  checkLayerKinds(source, json, architecture, config.num_hidden_layers);
  return {
    type,
    architecture,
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
    biased: biasedParts(source, architecture, config),
    rope: readRope(source, json, architecture, headSize),
    startId: config.bos_token_id ?? undefined,
    endIds: config.eos_token_id ?? [],
  };
}

export function architectureMetadata(config: ModelConfig): GgufMetadata {
  const { base, linearFactor } = config.rope;
  const metadata: GgufMetadata = {
    block_count: { uint32: config.layers },
    context_length: { uint32: config.contextLength },
    embedding_length: { uint32: config.width },
    feed_forward_length: { uint32: config.feedForwardWidth },
    vocab_size: { uint32: config.vocabularySize },
    "attention.head_count": { uint32: config.heads },
    "attention.head_count_kv": { uint32: config.keyValueHeads },
    "attention.key_length": { uint32: config.headSize },
    "attention.value_length": { uint32: config.headSize },
    "attention.layer_norm_rms_epsilon": { float32: config.normEpsilon },
    "rope.dimension_count": { uint32: config.headSize },
    "rope.freq_base": { float32: base },
    "rope.scaling.type": linearFactor === undefined ? undefined : "linear",
    "rope.scaling.factor": linearFactor === undefined ? undefined : { float32: linearFactor },
  };
  return Object.fromEntries(Object.entries(metadata).map(([key, value]) => [`${config.type}.${key}`, value]));
}
