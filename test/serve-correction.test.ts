import { rmSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { MARKED, modelSaying, stepsOf } from "./support/correcting.js";
import { saveFile, scratchFolder } from "./support/data-files.js";
import { bubblewrapForTests } from "./support/sandbox.js";
import { chunksOf, joined, SUM, startServing, steerable } from "./support/served.js";

const sandbox = await bubblewrapForTests();

const REPLIES = {
  draft: "The answer is: 41",
  critique: "It is one short.",
  plan: " is 6 times 6?",
  check: "36",
  program: "print(6 * 7)\n```",
  query: " six sevens",
  weigh: "Verdict: wrong",
  revise: "The answer is: 42",
};
const STUB = [{ role: "user", content: 'Complete it.\n```python\ndef twice(n):\n    """twice(1) == 2"""\n```' }];

const named = (name: string, replies: object) => ({ name, model: modelSaying(replies) });
const start = (settings = {}, options = {}) =>
  startServing({ models: [named("toy", REPLIES)], options: { prompts: MARKED, ...options }, ...settings });
const listed = async ({ send }): Promise<string[]> => (await send("/v1/models")).json.data.map(({ id }) => id);

test.each([
  ["/v1", { model: "cove+rci/toy" }, "cove+rci"],
  ["/v1", { model: "cons@3+cove+rci" }, "cons@3+cove+rci"],
  ["/v1", { strategy: "cove + RCI" }, "cove+rci"],
  ["/v1/cove+rci", {}, "cove+rci"],
  ["/v1/cove%2Brci", {}, "cove+rci"],
])("%s with %j runs a mixture, and gives its rounds", async (base, fields, strategy) => {
  const { send, metrics } = await start();
  const { json } = await send(`${base}/chat/completions`, { messages: SUM, ...fields });
  expect(json.choices[0].message.content).toBe(REPLIES.revise);
  expect(json.thinkfold).toMatchObject({ strategy, answer: "42" });
  expect(stepsOf(json.thinkfold)).toEqual(["plan check revise revised", "critique revise revised"]);
  expect(await metrics()).toContain('strategy="mixture"');
});

test("a stream holds the revision alone, and the rounds at its end", async () => {
  const chunks = chunksOf((await (await start()).chat({ model: "rci/toy", stream: true })).body);
  expect(joined(chunks)).toBe(REPLIES.revise);
  expect(stepsOf(chunks.at(-1).thinkfold)).toEqual(["critique revise revised"]);
});

test.each([
  [{ strategy: "cons@16+rci" }, "18 replies"],
  [{ strategy: "rci@3+rci@3" }, "13 replies"],
  [{ strategy: "cove:checks=9+rci" }, "14 replies"],
  [{ strategy: "rci", n: 5 }, "5 runs of 3"],
  [{ strategy: "budget@8:extensions=13+rci" }, "extensions"],
  [{ strategy: "budget@512+rci" }, "this server allows 99"],
  [{ strategy: "best-of@2+rci" }, "best-of needs a verifier"],
  [{ strategy: "reflexion:verdict=verifier" }, "needs a verifier"],
  [{ strategy: "rarr" }, "nothing to search"],
  [{ strategy: "critic" }, "this server runs none"],
  [{ strategy: "critic+rci" }, "this server runs none"],
  [{ strategy: "reflexion", messages: STUB, thinkfold: { answer_type: "code" } }, "this server runs none"],
  ...["critic", "corpus", "search", "prompts", "allow_code"].map((name) => [
    { strategy: "rci", thinkfold: { [name]: "toy" } },
    "has no field",
  ]),
])("%j is refused before a token is spent", async (fields, words) => {
  const toy = steerable();
  const { chat } = await start({ models: [toy.named], maxN: 12 }, { maxTokens: 99 });
  expect(await chat(fields)).toMatchObject({ status: 400, body: expect.stringContaining(words as string) });
  expect(toy.scripted.generatedTokens).toBe(0);
});

test("the caps on tokens hold over every part, the critic included", async () => {
  const wordy = () => steerable([`${"So. ".repeat(99)}The answer is: 1`]);
  const [toy, critic] = [wordy(), wordy()];
  const { chat } = await start({ models: [toy.named], critic: critic.named }, { maxTokens: 30, maxTotalTokens: 150 });
  const { json } = await chat({ strategy: "cons@2+rci@9" });
  expect(critic.scripted.generatedTokens).toBeGreaterThan(0);
  expect(json.usage.completion_tokens).toBe(toy.scripted.generatedTokens + critic.scripted.generatedTokens);
  expect(json.usage.completion_tokens).toBeLessThanOrEqual(150);
  for (const { tokens } of json.thinkfold.trace.flatMap(({ steps }) => steps)) expect(tokens).toBeLessThanOrEqual(30);
  expect(json.thinkfold.stopReason).toBe("token-limit");
});

test("the critic serves corrections, and is no model to be named", async () => {
  const { chat } = await start({ critic: named("sage", { critique: "Count again." }) });
  expect((await chat({ strategy: "rci" })).json.thinkfold.trace[0].steps[0].text).toBe("Count again.");
  expect((await chat({ strategy: "single" })).json.thinkfold.warnings).toEqual([]);
  expect((await chat({ model: "sage" })).status).toBe(404);
});

test("a corpus is read at the start, and brings the methods that search", async () => {
  const plain = await listed(await start());
  expect(plain).toEqual(expect.arrayContaining(["rci@1/toy", "cove@1/toy", "reflexion@1/toy"]));
  expect(plain.filter((id) => /^(rarr|critic)/.test(id))).toEqual([]);

  const corpus = saveFile("tables.txt", "Six sevens are 42.");
  const served = await start({}, { corpus });
  rmSync(corpus);
  expect(await listed(served)).toEqual(expect.arrayContaining(["rarr@1/toy", "critic@2/toy"]));
  const { thinkfold } = (await served.chat({ strategy: "rarr" })).json;
  expect(thinkfold.trace[0].steps[1]).toMatchObject({ name: "search", text: "tables: Six sevens are 42." });
  expect(thinkfold.answer).toBe("42");
});

test("allowing code without a sandbox stops the start", async () => {
  vi.stubEnv("PATH", scratchFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(start({ allowCode: true })).rejects.toThrow("--allow-code needs a sandbox");
});

test.skipIf(!sandbox)("code runs once the operator allows it (needs bubblewrap and Python)", async () => {
  const served = await start({ allowCode: true });
  expect(await listed(served)).toContain("critic@2/toy");
  const { thinkfold } = (await served.chat({ strategy: "critic@1" })).json;
  expect(thinkfold.trace[0].steps[1]).toMatchObject({ name: "python", text: "42" });
  expect(thinkfold.answer).toBe("42");
});
