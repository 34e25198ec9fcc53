/** How the architectures that convert differ, in transformers and in llama.cpp. All else is as in Llama. */

export type BiasedPart = "queryKeyValue" | "attentionOutput" | "feedForward";

export interface Architecture {
  /** In messages; with "ForCausalLM", its class in transformers. */
  title: string;
  /** What transformers takes for a key that config.json lacks, where that is not as for Llama. */
  defaults: Readonly<Record<string, unknown>>;
  defaultRopeBase: number;
  /** The parts that always have a bias, or the key of config.json that gives them one. */
  biases: Partial<Record<BiasedPart, true | "attention_bias" | "mlp_bias">>;
  /** The parts for which llama.cpp reads no bias. */
  unreadBiases?: readonly BiasedPart[];
  /** The kinds of rope scaling that llama.cpp's graph applies. */
  ropeScalings: readonly ("linear" | "llama3")[];
  /** llama.cpp rotates neighbouring rows of a head, where transformers rotates row i with row i + half. */
  pairsRotaryRows?: boolean;
  /** llama.cpp leaves out the rotary embedding on every layer whose number, from 1, is a multiple of this. */
  noRopeInterval?: number;
  /** Each head's queries and keys go through an RMS norm. */
  normsHeads?: boolean;
  /** llama.cpp assumes that the heads together are as wide as the model. */
  headsFillWidth?: boolean;
  /** The layers to which `use_sliding_window` gives a window. llama.cpp gives them none. */
  windowedLayers?: "without-rope" | "from-max-window-layers";
}

const OPTIONAL_ATTENTION_BIASES = { queryKeyValue: "attention_bias", attentionOutput: "attention_bias" } as const;
const QWEN_DEFAULTS = {
  num_key_value_heads: 32,
  max_position_embeddings: 32_768,
  sliding_window: 4096,
  max_window_layers: 28,
};

/** By `model_type`, which is also llama.cpp's name for each. */
export const ARCHITECTURES: ReadonlyMap<string, Architecture> = new Map(
  Object.entries<Architecture>({
    llama: {
      title: "Llama",
      defaults: {},
      defaultRopeBase: 10_000,
      biases: { ...OPTIONAL_ATTENTION_BIASES, feedForward: "mlp_bias" },
      ropeScalings: ["linear", "llama3"],
      pairsRotaryRows: true,
    },
    smollm3: {
      title: "SmolLM3",
      defaults: { num_key_value_heads: 4, max_position_embeddings: 32_768, tie_word_embeddings: true },
      defaultRopeBase: 2_000_000,
      biases: { ...OPTIONAL_ATTENTION_BIASES, feedForward: "mlp_bias" },
      unreadBiases: ["attentionOutput", "feedForward"],
      ropeScalings: ["linear"],
      pairsRotaryRows: true,
      noRopeInterval: 4,
      windowedLayers: "without-rope",
    },
    qwen2: {
      title: "Qwen2",
      defaults: QWEN_DEFAULTS,
      defaultRopeBase: 10_000,
      biases: { queryKeyValue: true },
      ropeScalings: ["linear"],
      headsFillWidth: true,
      windowedLayers: "from-max-window-layers",
    },
    qwen3: {
      title: "Qwen3",
      defaults: { ...QWEN_DEFAULTS, head_dim: 128 },
      defaultRopeBase: 10_000,
      biases: OPTIONAL_ATTENTION_BIASES,
      unreadBiases: ["attentionOutput"],
      ropeScalings: ["linear"],
      normsHeads: true,
      windowedLayers: "from-max-window-layers",
    },
  }),
);
