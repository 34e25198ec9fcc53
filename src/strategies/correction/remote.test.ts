import { expect, test } from "vitest";
import { MARKED } from "../../../test/support/correcting.js";
import { loopback } from "../../../test/support/loopback.js";
import { QUESTION } from "../../../test/support/runs.js";
import { solve } from "../../index.js";

const REPLIES = {
  ...{ critique: "It is off.", feedback: "It is off.\nVerdict: wrong", verdict: "Verdict: wrong" },
  ...{ plan: "1. What is 6 * 7?", check: "42.", lesson: "Take care.", query: "1. sevens", weigh: "Verdict: wrong" },
  ...{ revise: "The answer is: 42", retry: "The answer is: 42" },
};

const nameIn = ({ body }) => [...JSON.stringify(body).matchAll(/\[([a-z]+)\] /g)].at(-1)?.[1];
const reply = (asked) => (REPLIES[nameIn(asked)] ?? "The answer is: 41").slice(asked.written.length);
const usual = { prompts: MARKED, retries: 0 };
const search = () => ["Six sevens are 42."];

test.each(["openai", "vllm"])(
  "each method corrects a draft on a server like %s, at the server's own count",
  async (dialect) => {
    for (const strategy of ["rci", "self-refine@1", "cove", "reflexion", "critic@1:tool=search", "rarr"]) {
      const { options, billed } = await loopback({ dialect, reply });
      const aids = { ...usual, search: /search|rarr/.test(strategy) ? search : undefined };
      const { answer, usage, warnings } = await solve(QUESTION, { ...options, ...aids, model: "m", strategy });
      expect([answer, warnings], strategy).toEqual(["42", []]);
      expect(usage, strategy).toMatchObject(billed);
    }
  },
);

test("a critic on another server gets its own key, and only the critique", async () => {
  const [own, other] = [await loopback({ reply }), await loopback({ reply })];
  const critic = { name: "strong", model: "big", baseUrl: other.baseUrl, apiKey: "critic-key" };
  await solve(QUESTION, { ...own.options, ...usual, apiKey: "own-key", model: "m", strategy: "rci", critic });
  const sent = ({ asked }) => asked.map((one) => [nameIn(one), one.headers.authorization]);
  expect(sent(other)).toEqual([["critique", "Bearer critic-key"]]);
  expect(sent(own)).toEqual([undefined, "revise"].map((name) => [name, "Bearer own-key"]));
});

test.each([
  ["the model's", false],
  ["a critic's", true],
])("the draft outlives a failure of %s server", async (_whose, hasCritic) => {
  const fault = (asked) => (nameIn(asked) === "critique" ? { status: 503 } : undefined);
  const { options, baseUrl } = await loopback({ reply, fault });
  const critic = hasCritic ? { name: "strong", model: "big", baseUrl, apiKey: "", retries: 0 } : undefined;
  expect(await solve(QUESTION, { ...options, ...usual, model: "m", strategy: "rci@3", critic })).toMatchObject({
    ...{ answer: "41", trace: [{ ending: "failed" }] },
    warnings: [expect.stringMatching(/unwell/), expect.stringMatching(/kept the earlier answer/)],
  });
});
