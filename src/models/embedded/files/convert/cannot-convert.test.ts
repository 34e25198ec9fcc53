import { expect, test } from "vitest";
import { FakeHub } from "../../../../../test/support/fake-hub.js";
import { filesUnder, temporaryCaches, temporaryFolder } from "../../../../../test/support/tiny-files.js";
import { tinyLlamaFiles } from "../../../../../test/support/tiny-llama.js";
import { byteLevel, tinyTokeniser } from "../../../../../test/support/tiny-tokeniser.js";
import { InputError } from "../../../../support/errors.js";
import { resolveModel } from "../resolve.js";

const withConfig = (config) => tinyLlamaFiles({ config });
const as = (type, config) => withConfig({ architectures: null, model_type: type, ...config });
const withTokeniser = (tokenizer) => tinyLlamaFiles({ tokenizer });
const withTensors = (editTensors) => tinyLlamaFiles({ editTensors });
const without = (name, files = tinyLlamaFiles()) =>
  Object.fromEntries(Object.entries(files).filter(([path]) => path !== name));
const vector = { shape: [4], values: new Float32Array(4) };
const { model, added_tokens: added } = tinyTokeniser();
const weights = tinyLlamaFiles()["model.safetensors"];

test.each([
  [
    /architecture is "Qwen3MoeForCausalLM"/,
    withConfig({ architectures: ["Qwen3MoeForCausalLM"], model_type: "qwen3_moe" }),
  ],
  [/architecture is "LlamaForCausalLM"/, withConfig({ model_type: "qwen2" })],
  [/not every 4th/, as("smollm3", { no_rope_layers: [1, 0] })],
  [/not every 4th/, as("smollm3", { no_rope_layer_interval: 2 })],
  [/not every 4th/, as("smollm3", { num_hidden_layers: 4, no_rope_layers: [1, 1, 1, 1] })],
  [/"sliding_attention"/, as("smollm3", { num_hidden_layers: 4, use_sliding_window: true, sliding_window: 8 })],
  [/"sliding_attention"/, as("qwen2", { use_sliding_window: true, max_window_layers: 1 })],
  [/"sliding_attention"/, as("qwen3", { layer_types: ["full_attention", "sliding_attention"] })],
  [/sets mlp_bias/, as("smollm3", { mlp_bias: true })],
  [/sets attention_bias/, as("smollm3", { attention_bias: true })],
  [/sets attention_bias/, as("qwen3", { attention_bias: true })],
  [/not as wide as the model/, as("qwen2", { head_dim: 32 })],
  ...["smollm3", "qwen2", "qwen3"].map((type) => [
    /scaling is "llama3"/,
    as(type, { rope_scaling: { type: "llama3" } }),
  ]),
  [
    /architecture is "LlamaForSequenceClassification"/,
    withConfig({ architectures: ["LlamaForSequenceClassification"] }),
  ],
  [/architecture is "gpt2"/, withConfig({ architectures: null, model_type: "gpt2" })],
  [/code of its own/, withConfig({ auto_map: { AutoModelForCausalLM: "mine.Model" } })],
  [/already quantised/, withConfig({ quantization_config: { bits: 4 } })],
  [/activation is "gelu"/, withConfig({ hidden_act: "gelu" })],
  [/rope scaling is "yarn"/, withConfig({ rope_scaling: { rope_type: "yarn", factor: 4 } })],
  [/rope scaling is "dynamic"/, withConfig({ rope_parameters: { rope_type: "dynamic", factor: 4 } })],
  [/rope scaling is "not stated"/, withConfig({ rope_scaling: { factor: 4 } })],
  [/partial/, withConfig({ partial_rotary_factor: 0.5 })],
  [/no row/, withConfig({ vocab_size: 260 })],
  [/no config.json/, without("config.json")],
  [/SentencePiece/, { ...without("tokenizer.json"), "tokenizer.model": "" }],
  [/SentencePiece/, withTokeniser({ model: { ...model, byte_fallback: true } })],
  [/not byte-level BPE/, withTokeniser({ model: { type: "Unigram", vocab: [] } })],
  [/normalises/, withTokeniser({ normalizer: { type: "NFKC" } })],
  [/splits text/, withTokeniser({ pre_tokenizer: { ...byteLevel(), add_prefix_space: true } })],
  [/splits text/, withTokeniser({ pre_tokenizer: byteLevel(false) })],
  [/splits text/, withTokeniser({ model: { ...model, ignore_merges: true } })],
  [/splits text/, withTokeniser(JSON.parse(JSON.stringify(tinyTokeniser("llama-bpe")).replace("{1,3}", "{1,2}")))],
  [/adds tokens/, withTokeniser({ post_processor: { type: "RobertaProcessing" } })],
  [/spaces around it/, withTokeniser({ added_tokens: added.map((token) => ({ ...token, rstrip: true })) })],
  [/more end-of-text tokens/, tinyLlamaFiles({ generationConfig: { eos_token_id: [40, 41, 42] } })],
  [/"model.layers.0.q_norm.weight"/, withTensors((tensors) => tensors.set("model.layers.0.q_norm.weight", vector))],
  [/stored as "I16"/, withTensors((tensors) => tensors.set("model.norm.weight", { ...vector, dtype: "I16" }))],
  [/PyTorch files/, { ...without("model.safetensors"), "pytorch_model.bin": "x" }],
  [/an adapter/, { "adapter_config.json": "{}", "adapter_model.safetensors": "x" }],
])("%s is a reason to use a GGUF, found before the weights are downloaded", async (reason, files) => {
  const hub = await FakeHub.start({ "a/b": files });
  const env = await temporaryCaches(hub.url);
  const error = await resolveModel("a/b", { env }).catch((caught) => caught);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(reason);
  expect(error.message).toMatch(/^Cannot convert a\/b: .*Use a GGUF/);
  expect([...hub.downloadsOf("model.safetensors"), ...hub.downloadsOf("pytorch_model.bin")]).toEqual([]);
  expect(await filesUnder(env.THINKFOLD_CACHE)).toEqual([]);
});

const withFile = (name, content) => ({ ...tinyLlamaFiles(), [name]: content });
const sharded = tinyLlamaFiles({ shards: 2 });

test.each([
  [/model.safetensors .* is cut off after/, withFile("model.safetensors", weights.subarray(0, -1))],
  [/cut off inside its header/, withFile("model.safetensors", weights.subarray(0, 100))],
  [/cut off inside its header/, withFile("model.safetensors", "")],
  [/not a safetensors file/, withFile("model.safetensors", "<html>Sign in</html>")],
  [/Git LFS pointer/, withFile("model.safetensors", "version https://git-lfs.github.com/spec/v1")],
  [/does not fit its shape/, withTensors((tensors) => tensors.set("model.norm.weight", { ...vector, shape: [64] }))],
  [/model.norm.weight is missing/, withTensors((tensors) => tensors.delete("model.norm.weight"))],
  [/model.norm.weight is 4, not 64/, withTensors((tensors) => tensors.set("model.norm.weight", vector))],
  [/lm_head.weight is missing/, { ...withConfig({ tie_word_embeddings: false }), "model.safetensors": weights }],
  [/lacks the shard "model-00002/, without("model-00002-of-00002.safetensors", sharded)],
  [/lacks the shard "\.\.\/x"/, { ...sharded, "model.safetensors.index.json": '{"weight_map":{"a":"../x"}}' }],
  [/config.json, line 1: The file ends before the JSON/, withFile("config.json", "{")],
  [/config.json .* not a JSON object/, withFile("config.json", "[]")],
  [/missing or wrong "num_hidden_layers"/, withFile("config.json", '{"model_type":"llama","num_hidden_layers":1e9}')],
  [/do not fit together/, withConfig({ num_key_value_heads: 3 })],
  [/missing or wrong "merges"/, withTokeniser({ model: { ...model, merges: [1] } })],
  [/one token two ids/, withTokeniser({ added_tokens: [{ id: 5, content: "a" }] })],
])("a damaged folder is reported as %s", async (message, files) => {
  const env = await temporaryCaches();
  const error = await resolveModel(await temporaryFolder(files), { env }).catch((caught) => caught);
  expect(error).toBeInstanceOf(InputError);
  expect(error).toMatchObject({ code: "bad-model", message: expect.stringMatching(message) });
  expect(await filesUnder(env.THINKFOLD_CACHE)).toEqual([]);
});
