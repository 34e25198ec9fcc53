import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { signalsFor } from "../../../../../test/support/parity.js";
import { openEngine } from "../../../../../test/support/real-engine.js";
import { temporaryCaches, temporaryFolder } from "../../../../../test/support/tiny-files.js";
import { writeTinyLlama } from "../../../../../test/support/tiny-llama.js";
import { TINY_MODELS } from "../../../../../test/support/tiny-references.js";
import { SPECIAL_TOKENS } from "../../../../../test/support/tiny-tokeniser.js";
import { resolveModel } from "../resolve.js";

const FIXTURE = new URL("../../../../../test/fixtures/tiny-transformers.json", import.meta.url);
/** llama.cpp keeps keys and values as F16. */
const TOLERANCE = 0.02;

/** The tokens of the reference's texts, and the largest error in the logprobs of the first. */
async function compare(name, changes = {}, parent = undefined) {
  const folder = join(parent ?? (await temporaryFolder()), name);
  await writeTinyLlama(folder, { ...TINY_MODELS[name], ...changes });
  const { texts, models } = JSON.parse(readFileSync(FIXTURE, "utf8"));
  const { path } = await resolveModel(`${folder}:F32`, { env: await temporaryCaches() });
  const { engine } = (await openEngine(path, { device: "cpu", threads: 1, cacheTokens: 256 })).current();
  const tokens = await Promise.all(texts.map((text) => engine.call("tokenise", { parts: [text], isPrompt: true })));
  const reference = models[name];
  const [first, ...rest] = reference.tokens[0];
  const signals = await signalsFor(engine, { promptTokens: [first], greedyTokens: rest });
  const error = Math.max(...reference.logprob.map((logprob, index) => Math.abs(signals[index].logprob - logprob)));
  return { engine, tokens, reference, error };
}

test.each(Object.keys(TINY_MODELS))("%s has the tokens and logprobs that transformers gives it", async (name) => {
  const { tokens, reference, error } = await compare(name, {}, process.env.WRITE_MODELS);
  expect(tokens).toEqual(reference.tokens);
  expect(error).toBeGreaterThan(0);
  expect(error).toBeLessThan(TOLERANCE);
});

test("text that continues a reply is not normalised", async () => {
  const { engine } = await compare("qwen3");
  const tokens = await engine.call("tokenise", { parts: ["e\u0301"], isPrompt: false });
  expect(tokens.map((token) => token - SPECIAL_TOKENS.length)).toEqual([...Buffer.from("e\u0301")]);
});

const inLayer = (name, edit) => ({
  editTensors: (tensors) => edit(tensors.get(`model.layers.1.self_attn.${name}`).values),
});
const swapFirstRows = (values) => values.set([...values.subarray(64, 128), ...values.subarray(0, 64)]);

test.each([
  ["two rows out of order", "smollm3", inLayer("k_proj.weight", swapFirstRows)],
  ["a dropped bias", "qwen2", inLayer("q_proj.bias", (values) => values.fill(0))],
  ["a dropped norm weight", "qwen3", inLayer("q_norm.weight", (values) => values.fill(1))],
])("%s in one layer of %s would be noticed", async (_, name, changes) => {
  expect((await compare(name, changes)).error).toBeGreaterThan(2 * TOLERANCE);
});
