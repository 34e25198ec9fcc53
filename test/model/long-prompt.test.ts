import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { openTinyEngine } from "../support/real-engine.js";

const FREE = { answerType: "free", maxTokens: 8, seed: 1 };

test.each([
  ["the model's context", {}, 3000, /30\d\d tokens.*holds 2048 tokens.*longer-context model/],
  ["the cache", { cacheTokens: 256 }, 300, /3\d\d tokens.*holds 256 tokens.*--cache-tokens/],
  ["any tokeniser could pack", {}, 1_000_000, /1000000 characters/],
])("a prompt longer than %s is refused unread", async (_, options, characters, message) => {
  const { model, stats } = await openTinyEngine(options);
  await expect(solve("x".repeat(characters), { ...FREE, model })).rejects.toMatchObject({
    name: "InputError",
    code: "prompt-too-long",
    message: expect.stringMatching(message),
  });
  expect((await stats()).decodedTokens).toBe(0);
});

test("a refused prompt does not fail the question beside it", async () => {
  const { model } = await openTinyEngine();
  const [long, short] = await Promise.allSettled(["x".repeat(3000), "Who?"].map((q) => solve(q, { ...FREE, model })));
  expect(long.reason.code).toBe("prompt-too-long");
  expect(short.value.usage.generatedTokens).toBeGreaterThan(0);
});
