import { describe, expect, test } from "vitest";
import { temporaryCaches, temporaryFolder } from "../../../../../test/support/tiny-files.js";
import { readWholeGguf } from "../../../../../test/support/tiny-gguf.js";
import { encodeFloats, tinyLlamaFiles, tinyTensors } from "../../../../../test/support/tiny-llama.js";
import { TINY_CHAT_TEMPLATE, TINY_TOKENS, tinyTokeniser } from "../../../../../test/support/tiny-tokeniser.js";
import { resolveModel } from "../resolve.js";
import { defaultQuantisation } from "./convert.js";

async function convert(options = {}, suffix = `:${options.dtype ?? "BF16"}`, extraFiles = {}) {
  const folder = await temporaryFolder({ ...tinyLlamaFiles(options), ...extraFiles });
  const model = await resolveModel(folder + suffix, { env: await temporaryCaches() });
  return { ...(await readWholeGguf(model.path)), model };
}

const floats = (data: Buffer) => [...new Float32Array(new Uint8Array(data).buffer)];

describe("tensors", () => {
  test.each([
    ["BF16", 1],
    ["F16", 3],
    ["F32", 2],
  ] as const)("in %s and %i shards keep their values", async (dtype, shards) => {
    const { tensors } = await convert({ dtype, shards });
    const source = tinyTensors();
    expect(Object.keys(tensors)).toHaveLength(source.size);
    expect(tensors["blk.1.ffn_down.weight"]).toEqual({
      dimensions: [128, 64],
      type: dtype,
      data: encodeFloats(source.get("model.layers.1.mlp.down_proj.weight").values, dtype),
    });
    expect(floats(tensors["output_norm.weight"].data)).toEqual([...source.get("model.norm.weight").values]);
  });

  test("of queries and keys are paired within each head, biases too", async () => {
    const config = { head_dim: 6, attention_bias: true, mlp_bias: true };
    const { tensors, metadata } = await convert({ config }, ":F32");
    const source = tinyTensors({ config });
    const pairedRows = (name, width) => {
      const { values, shape } = source.get(`model.layers.0.self_attn.${name}`);
      const order = Array.from({ length: shape[0] / 6 }, (_, head) => [0, 3, 1, 4, 2, 5].map((row) => head * 6 + row));
      return order.flat().flatMap((row) => [...values.subarray(row * width, (row + 1) * width)]);
    };
    expect(floats(tensors["blk.0.attn_q.weight"].data)).toEqual(pairedRows("q_proj.weight", 64));
    expect(floats(tensors["blk.0.attn_k.weight"].data)).toEqual(pairedRows("k_proj.weight", 64));
    expect(floats(tensors["blk.0.attn_k.bias"].data)).toEqual(pairedRows("k_proj.bias", 1));
    expect(floats(tensors["blk.0.attn_v.bias"].data)).toEqual([
      ...source.get("model.layers.0.self_attn.v_proj.bias").values,
    ]);
    expect(metadata).toMatchObject({ "llama.attention.key_length": 6, "llama.rope.dimension_count": 6 });
  });

  test("larger than one job are paired all through", async () => {
    const config = { head_dim: 6, num_attention_heads: 3000, num_hidden_layers: 1 };
    const { tensors } = await convert({ config, dtype: "F32" });
    const { values } = tinyTensors({ config }).get("model.layers.0.self_attn.q_proj.weight");
    const firstColumn = floats(tensors["blk.0.attn_q.weight"].data).filter((_, index) => index % 64 === 0);
    expect(firstColumn).toEqual(
      firstColumn.map((_, row) => values[(row - (row % 6) + [0, 3, 1, 4, 2, 5][row % 6]) * 64]),
    );
  });

  test("include an output matrix only when it is not tied", async () => {
    expect((await convert()).tensors).not.toHaveProperty(["output.weight"]);
    expect((await convert({ config: { tie_word_embeddings: false } })).tensors).toHaveProperty(["output.weight"]);
  });

  test("may hold a tied matrix under the output's name, and saved rope frequencies", async () => {
    const editTensors = (tensors) => {
      tensors.set("lm_head.weight", tensors.get("model.embed_tokens.weight"));
      tensors.delete("model.embed_tokens.weight");
      tensors.set("model.layers.0.self_attn.rotary_emb.inv_freq", { shape: [8], values: new Float32Array(8) });
    };
    expect((await convert({ editTensors })).tensors).toEqual((await convert()).tensors);
  });
});

describe("quantisation", () => {
  test("is Q8_0 under a billion parameters and Q4_0 from there", async () => {
    expect([999_999_999, 1e9].map(defaultQuantisation)).toEqual(["Q8_0", "Q4_0"]);
    expect((await convert({}, "")).metadata["general.file_type"]).toBe(7);
  });

  const FLOATS = ["BF16", "F16", "F32"];
  test.each(FLOATS.flatMap((from) => FLOATS.map((to) => [from, to])))(
    "from %s to %s keeps values",
    async (dtype, to) => {
      const { tensors } = await convert({ dtype }, `:${to.toLowerCase()}`);
      const { values } = tinyTensors().get("model.embed_tokens.weight");
      expect(tensors["token_embd.weight"].data.equals(encodeFloats(values, to))).toBe(true);
    },
  );

  test("that is unknown is refused with the choices", async () => {
    await expect(convert({}, ":Q9_9")).rejects.toThrow(/cannot be converted to "Q9_9"\. Use one of: .*Q8_0/);
  });

  const beginningWith = (values) => ({
    dtype: "F32",
    editTensors: (tensors) => tensors.get("model.embed_tokens.weight").values.set(values),
  });

  test("rounds ties to even for BF16", async () => {
    const singles = new Float32Array(Uint32Array.of(0x3f808000, 0x3f818000, 0xbf808001).buffer);
    const { data } = (await convert(beginningWith(singles), ":BF16")).tensors["token_embd.weight"];
    expect([0, 2, 4].map((at) => data.readUInt16LE(at))).toEqual([0x3f80, 0x3f82, 0xbf81]);
  });

  test.each([
    [Number.NaN, "Q4_0", "bad-model", /not finite, for token_embd/],
    [1e6, "F16", "unsupported", /too large for F16, for token_embd/],
  ])("of a weight of %d to %s is refused", async (value, type, code, message) => {
    const refusal = { code, message: expect.stringMatching(message) };
    await expect(convert(beginningWith([value]), `:${type}`)).rejects.toMatchObject(refusal);
  });
});

describe("rope", () => {
  const llama3 = { factor: 8, low_freq_factor: 1, high_freq_factor: 4, original_max_position_embeddings: 128 };

  test.each([
    { rope_scaling: { rope_type: "llama3", ...llama3 } },
    { rope_theta: undefined, rope_parameters: { rope_type: "llama3", rope_theta: 10_000, ...llama3 } },
  ])("of the llama3 kind becomes one divisor a frequency", async (config) => {
    const { tensors } = await convert({ config });
    // The third wavelength is 20π: 2.0372 turns in 128 tokens, so 0.3457 of the frequency is kept whole.
    const expected = [1, 1, 2.3392, 8, 8, 8, 8, 8].map((divisor) => expect.closeTo(divisor, 3));
    expect(floats(tensors["rope_freqs.weight"].data)).toEqual(expected);
  });

  test("of the linear kind, and transformers 5's base, become metadata", async () => {
    expect((await convert({ config: { rope_scaling: { type: "linear", factor: 4 } } })).metadata).toMatchObject({
      "llama.rope.scaling.type": "linear",
      "llama.rope.scaling.factor": 4,
    });
    const config = { rope_theta: undefined, rope_parameters: { rope_type: "default", rope_theta: 5e5 } };
    expect((await convert({ config })).metadata["llama.rope.freq_base"]).toBe(5e5);
  });
});

describe("the tokeniser", () => {
  test.each([
    ["smollm", false, 1],
    ["gpt-2", false, 1],
    ["llama-bpe", true, 0],
  ] as const)("of the %s kind is recognised", async (kind, addsStart, startId) => {
    expect((await convert({ tokenizer: tinyTokeniser(kind) })).metadata).toMatchObject({
      "tokenizer.ggml.pre": kind,
      "tokenizer.ggml.tokens": TINY_TOKENS,
      "tokenizer.ggml.add_bos_token": addsStart,
      "tokenizer.ggml.bos_token_id": startId,
      "tokenizer.ggml.eos_token_id": 2,
    });
  });

  test("with Llama 3's pattern but strict merges gets the name that keeps them", async () => {
    const tokenizer = { ...tinyTokeniser("llama-bpe"), model: tinyTokeniser().model };
    expect((await convert({ tokenizer })).metadata["tokenizer.ggml.pre"]).toBe("smaug-bpe");
  });

  test("may give merges as pairs", async () => {
    const { model } = tinyTokeniser();
    const tokenizer = { model: { ...model, merges: model.merges.map((merge) => merge.split(" ")) } };
    expect((await convert({ tokenizer })).metadata["tokenizer.ggml.merges"]).toEqual(model.merges);
  });

  test("has its special, added and padding tokens typed", async () => {
    const tokenizerConfig = { added_tokens_decoder: { 267: { content: "<think>", special: false } } };
    const { metadata } = await convert({ config: { vocab_size: 269 }, tokenizerConfig });
    expect(metadata["tokenizer.ggml.tokens"].slice(267)).toEqual(["<think>", "[PAD268]"]);
    expect(metadata["tokenizer.ggml.token_type"]).toEqual([3, 3, 3, ...Array(264).fill(1), 4, 5]);
  });

  test("ends a reply at every stated token", async () => {
    const tokenizerConfig = { eos_token: { content: "<|im_end|>" } };
    const { metadata } = await convert({ tokenizerConfig, generationConfig: { eos_token_id: [0, 40, 2, 41] } });
    expect(["eos", "eot", "eom"].map((kind) => metadata[`tokenizer.ggml.${kind}_token_id`])).toEqual([2, 40, 41]);
  });

  test("brings its chat template from any of the three places", async () => {
    expect((await convert()).metadata["tokenizer.chat_template"]).toBe(TINY_CHAT_TEMPLATE);
    const named = [
      { name: "tool_use", template: "tools" },
      { name: "default", template: "plain" },
    ];
    expect((await convert({ tokenizerConfig: { chat_template: named } })).metadata).toMatchObject({
      "tokenizer.chat_template": "plain",
      "tokenizer.chat_template.tool_use": "tools",
    });
    expect((await convert({}, ":BF16", { "chat_template.jinja": "file" })).metadata["tokenizer.chat_template"]).toBe(
      "file",
    );
  });
});

test("sampling comes from generation_config.json", async () => {
  const { model } = await convert({ generationConfig: { temperature: 0.6, top_p: 0.9, top_k: 20, min_p: 0.05 } });
  expect(model.sampling).toStrictEqual({ temperature: 0.6, topP: 0.9, topK: 20, minP: 0.05 });
});
