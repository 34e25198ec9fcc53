import { InputError } from "../../../../support/errors.js";
import { quote } from "../../../../support/suggest.js";
import type { ModelFiles } from "../types.js";
import { cannotConvert } from "./cannot-convert.js";
import type { ModelConfig } from "./config.js";
import type { StoredTensor } from "./safetensors.js";

/** One tensor of the GGUF, and where its values come from. */
export interface PlannedTensor {
  name: string;
  shape: number[];
  values: StoredTensor | Float32Array;
  /** Set on queries and keys whose rows are reordered: the size of the heads within which they move. */
  rotaryHeadSize?: number;
}

interface ExpectedTensor extends Omit<PlannedTensor, "values"> {
  storedAs: string;
}

const EMBEDDINGS = "model.embed_tokens.weight";
const OUTPUT = "lm_head.weight";
/** Older checkpoints saved this, although it follows from the config. */
const DERIVED = /\.rotary_emb\.inv_freq$/;

function layerTensors(config: ModelConfig, layer: number): ExpectedTensor[] {
  const { width, feedForwardWidth, headSize, biased, architecture } = config;
  const [attentionBias, feedForwardBias] = [biased.has("queryKeyValue"), biased.has("feedForward")];
  const queryWidth = config.heads * headSize;
  const keyWidth = config.keyValueHeads * headSize;
  const part = (stored: string, name: string, shape: number[], bias = false, rotary = false): ExpectedTensor[] =>
    (bias ? ["weight", "bias"] : ["weight"]).map((kind) => ({
      storedAs: `model.layers.${layer}.${stored}.${kind}`,
      name: `blk.${layer}.${name}.${kind}`,
      shape: kind === "bias" ? shape.slice(0, 1) : shape,
      rotaryHeadSize: rotary && architecture.pairsRotaryRows ? headSize : undefined,
    }));
  return [
    ...part("input_layernorm", "attn_norm", [width]),
    ...part("self_attn.q_proj", "attn_q", [queryWidth, width], attentionBias, true),
    ...part("self_attn.k_proj", "attn_k", [keyWidth, width], attentionBias, true),
    ...part("self_attn.v_proj", "attn_v", [keyWidth, width], attentionBias),
    ...part("self_attn.o_proj", "attn_output", [width, queryWidth], biased.has("attentionOutput")),
    ...(architecture.normsHeads ? ["q", "k"] : []).flatMap((of) =>
      part(`self_attn.${of}_norm`, `attn_${of}_norm`, [headSize]),
    ),
    ...part("post_attention_layernorm", "ffn_norm", [width]),
    ...part("mlp.gate_proj", "ffn_gate", [feedForwardWidth, width], feedForwardBias),
    ...part("mlp.up_proj", "ffn_up", [feedForwardWidth, width], feedForwardBias),
    ...part("mlp.down_proj", "ffn_down", [width, feedForwardWidth], feedForwardBias),
  ];
}

function expectedTensors(config: ModelConfig, stored: ReadonlyMap<string, StoredTensor>): ExpectedTensor[] {
  const shape = [config.vocabularySize, config.width];
  // A tied matrix may be saved under either name. Given no output matrix, llama.cpp uses the embeddings.
  const isShared = config.tiedEmbeddings && stored.has(EMBEDDINGS) !== stored.has(OUTPUT);
  return [
    { storedAs: isShared && stored.has(OUTPUT) ? OUTPUT : EMBEDDINGS, name: "token_embd.weight", shape },
    ...Array.from({ length: config.layers }, (_, layer) => layerTensors(config, layer)).flat(),
    { storedAs: "model.norm.weight", name: "output_norm.weight", shape: [config.width] },
    ...(isShared ? [] : [{ storedAs: OUTPUT, name: "output.weight", shape }]),
  ];
}

/** Matches the stored tensors, one for one, with those that a model of this config has. */
export function planTensors(
  source: ModelFiles,
  config: ModelConfig,
  stored: ReadonlyMap<string, StoredTensor>,
): PlannedTensor[] {
  const expected = expectedTensors(config, stored);
  const expectedNames = new Set(expected.map((tensor) => tensor.storedAs));
  const extra = [...stored.keys()].find((name) => !expectedNames.has(name) && !DERIVED.test(name));
  if (extra !== undefined)
    throw cannotConvert(source, `it has a tensor that ${config.architecture.title} does not, ${quote(extra)}`);

  const planned = expected.map(({ storedAs, ...tensor }): PlannedTensor => {
    const values = stored.get(storedAs);
    if (values?.shape.join() === tensor.shape.join()) return { ...tensor, values };
    const found = values === undefined ? "is missing" : `is ${values.shape.join("×")}, not ${tensor.shape.join("×")}`;
    const problem = `The weights of ${source.label} do not fit its config.json: ${storedAs} ${found}`;
    throw new InputError("bad-model", `${problem}. Get a good copy, or use a GGUF.`);
  });
  const { divisors } = config.rope;
  if (divisors !== undefined) planned.push({ name: "rope_freqs.weight", shape: [divisors.length], values: divisors });
  return planned;
}
