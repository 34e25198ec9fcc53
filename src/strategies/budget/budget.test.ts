import { describe, expect, test } from "vitest";
import { QUESTION } from "../../../test/support/runs.js";
import { solve } from "../../index.js";
import { CHANNELS } from "../../runtime/text/thinking.js";
import { scriptedModel } from "../../testing.js";

const words = (count) => Array(count).fill(" w");
const count = (text, word) => text.split(word).length - 1;
const ANSWER = [" The", " answer", " is:", " 42"];

/** It thinks for each of `rounds` and tries to close after each. `seen` is what it was last asked to go on from. */
function thinker(thinking, rounds, opening = [], closing = ["</think>"]) {
  const watched = { seen: "" };
  const script = ({ text }) => {
    watched.seen = text;
    if (text.endsWith("is:")) return " 7";
    if (text.trimEnd().endsWith(closing.join(""))) return ANSWER;
    return [...(text === "" ? opening : []), ...words(rounds[count(text, "Wait")] ?? 0), ...closing, ...ANSWER];
  };
  return Object.assign(watched, { model: scriptedModel(script, { thinking }) });
}

test.each([
  [20, 0, 20, 20, 0, true],
  [100, 0, 30, 30, 0, false],
  [100, 1, 40, 41, 1, false],
  [100, 2, 65, 67, 2, false],
  [45, 2, 43, 45, 2, true],
  [31, 2, 30, 30, 0, false],
])("cap %i with %i extensions generates %i of a thought of %i, using %i; forced: %s", async (...row) => {
  const [cap, extensions, generated, length, used, forced] = row;
  const { model } = thinker("template", [30, 10, 25]);
  const result = await solve(QUESTION, { model, strategy: `budget@${cap}:extensions=${extensions}` });
  const [thought, waits] = [count(` ${result.thinking}`, " w"), count(result.thinking, "Wait")];
  expect([thought, thought + waits, waits]).toEqual([generated, length, used]);
  expect(result.candidates[0]).toMatchObject(
    forced ? { answer: "7", status: "cut-off" } : { answer: "42", status: "finished" },
  );
  // Each discarded delimiter is billed too.
  expect(result.usage.generatedTokens).toBe(generated + used + (forced ? 2 : 6));
});

test.each([
  [{ strategy: "budget@20" }, []],
  [{ strategy: "cons@2:budget=20" }, []],
  [{ strategy: "budget@200", maxTokens: 40 }, [expect.stringContaining("at most 40 tokens a sample")]],
])("only a cut that no budget asked for is warned of: %j", async (options, warnings) => {
  const result = await solve(QUESTION, { model: thinker("template", [300]).model, ...options });
  expect([result.answer, result.warnings]).toEqual(["7", warnings]);
});

test.each([
  [" $40 - ($3.50 + $15.00 + $4.25 + $2.75 + $1.10 + $8.00 + $2.00 + $1", "7}", "7", 10],
  [" 25 (Tuesday) + 20% less than 25 (Monday) + 2 more than that", "7} cars are there on all of these days", "7", 16],
  [" 1 + 2 + 3 + 4 + 5 + 6 + 7 + 8 + 9", "1 + 2 + 3 + 4 + 5", null, 16],
  [" 36 - 12 - 9 = 15. So that is what is left for her at the very end of it", "7}", "15", 16],
  [[" $", "650", "0", " -", " $", "540", "0", " =", " $", "110", "0"], "7}", "$1100", 12],
  [" 20 + 5 = 25", "7}", "25", 6],
])("a forced answer of %j, and then %j in a box, is %j", async (first, boxed, answer, tokens) => {
  const script = ({ text }) => (text.endsWith("is:") ? first : text.endsWith("is: \\boxed{") ? boxed : words(50));
  const result = await solve(QUESTION, {
    model: scriptedModel(script, { thinking: "template" }),
    strategy: "budget@5",
  });
  expect([result.answer, result.usage.generatedTokens]).toEqual([answer, 5 + tokens]);
});

test("half an expression is no answer", async () => {
  const model = scriptedModel(({ text }) => (text.endsWith("is:") ? " x +".repeat(40) : words(50)));
  expect((await solve(QUESTION, { model, strategy: "budget@5", answerType: "math" })).answer).toBeNull();
});

test("min makes the model think on until its thought is long enough, even if it has nothing to add", async () => {
  const { thinking } = await solve(QUESTION, {
    model: thinker("template", [5, 3]).model,
    strategy: "budget@50:min=12",
  });
  expect([count(thinking, "w"), count(thinking, "Wait")]).toEqual([8, 4]);
});

test("an answer that has begun when the budget ends is left to finish", async () => {
  const result = await solve(QUESTION, { model: thinker("template", [8]).model, strategy: "budget@10" });
  expect(result.candidates[0]).toMatchObject({ answer: "42", status: "finished", tokens: 14 });
});

describe("the model's own delimiter closes the thought", () => {
  const tags = [
    ["<think>", "\n"],
    ["\n", "</think>"],
  ];
  const channels = [
    ["<|channel|>", "analysis", "<|message|>"],
    ["<|end|>", "<|start|>", "assistant", "<|channel|>", "final", "<|message|>"],
  ];
  test.each([
    ["template", 0, [[], tags[1]], "\n</think>\n\n"],
    ["template", 1, [[], tags[1]], " w\n</think>\n\n"],
    ["model", 0, tags, "<think>\n\n</think>\n\n"],
    ["model", 1, tags, "<think>\n\n</think>\n\n"],
    ["model", 5, tags, "<think>\n w w\n</think>\n\n"],
    ["channels", 0, channels, CHANNELS.close],
    ["channels", 1, channels, CHANNELS.close],
    ["channels", 2, channels, CHANNELS.opening + CHANNELS.closing],
    ["channels", 4, channels, `${CHANNELS.opening} w${CHANNELS.closing}`],
    ["channels", 7, channels, `${CHANNELS.opening} w w${CHANNELS.closing}`],
  ])("opened by the %s, at a budget of %i", async (thinking, budget, delimiters, closed) => {
    const watched = thinker(thinking, [2], ...delimiters);
    const { answer, text } = await solve(QUESTION, { model: watched.model, strategy: `budget@${budget}` });
    expect([watched.seen, answer, text]).toEqual([`${closed}The answer is:`, "7", "The answer is: 7"]);
  });

  test("a channel model thinks on in the same message", async () => {
    const { model } = thinker("channels", [2, 1], ...channels);
    expect(await solve(QUESTION, { model, strategy: "budget@50:extensions=1" })).toMatchObject({
      thinking: "w wWait w",
      answer: "42",
    });
  });
});

test("a thought that never closes is closed at the limit for one sample, with or without a budget", async () => {
  for (const strategy of ["single", "budget@5000"]) {
    const result = await solve(QUESTION, { model: thinker("template", [9999]).model, strategy, maxTokens: 100 });
    expect(result.candidates[0]).toMatchObject({ answer: "7", status: "cut-off", tokens: 86 });
  }
});

test("a turn that ends inside its thought is closed and made to answer", async () => {
  const model = scriptedModel(({ text }) => (text.endsWith("is:") ? " 7" : words(5)), { thinking: "template" });
  expect((await solve(QUESTION, { model, strategy: "budget@50" })).answer).toBe("7");
});

test("a free-form reply is written in full after the thought is cut", async () => {
  const result = await solve("Write a poem.", { model: thinker("template", [99]).model, strategy: "budget@3" });
  expect(result).toMatchObject({
    text: "The answer is: 42",
    thinking: expect.stringMatching(/^w w w\n\nThere is no room/),
  });
});

describe("a plain model", () => {
  const plain = (length) =>
    scriptedModel(({ text }) => {
      if (text.endsWith("is:")) return text.includes(" The") ? " 42" : " 7";
      return text.endsWith("```") ? "\nx = 1\n```" : [...words(length), ...ANSWER];
    });

  test.each([
    ["budget@0", "The answer is: 7"],
    ["budget@1", "w\nThe answer is: 7"],
    ["budget@6", "w w w The answer is: 42"],
    ["budget@99", "w w w The answer is: 42"],
    ["budget@99:extensions=1", "w w w \nWait w w w The answer is: 42"],
  ])("%s gives %j", async (strategy, text) => {
    expect((await solve(QUESTION, { model: plain(3), strategy })).text).toBe(text);
  });

  test("any sampling strategy takes a budget for each sample", async () => {
    for (const name of ["cons", "think", "self-certainty", "long", "adaptive", "deepconf", "short"]) {
      const { answer, candidates } = await solve(QUESTION, { model: plain(99), strategy: `${name}@2:budget=10` });
      expect([name, answer, Math.max(...candidates.map(({ tokens }) => tokens))]).toEqual([name, "7", 12]);
    }
  });

  test("a budget above the default limit for one sample raises that limit", async () => {
    const { usage } = await solve(QUESTION, { model: plain(9999), strategy: "budget@3000" });
    expect(usage.generatedTokens).toBe(3002);
  });

  test("a free-form reply is its own answer, cut at the budget", async () => {
    expect((await solve("Write a poem.", { model: plain(9), strategy: "budget@2" })).answer).toBe("w w");
  });

  test("the total cap's answer reserve does not take a free-form reply past the budget", async () => {
    const result = await solve("Write a poem.", { model: plain(500), strategy: "budget@100", maxTotalTokens: 104 });
    expect(result).toMatchObject({ stopReason: "done", usage: { generatedTokens: 100 } });
  });

  test("a reply that meets min may go on after its answer", async () => {
    const model = scriptedModel(({ text }) => (text === "" ? [...words(30), ...ANSWER] : [" 42\n", ...words(20)]));
    const result = await solve(QUESTION, { model, strategy: "budget@500:min=10" });
    expect(result).toMatchObject({ answer: "42", warnings: [], candidates: [{ status: "finished" }] });
  });

  test("code is asked for once the reasoning is cut", async () => {
    expect((await solve("Set x.", { model: plain(9), strategy: "budget@2", answerType: "code" })).answer).toBe("x = 1");
  });
});

test.each(["single", "budget@20"])(
  "%s keeps a whole block of code that prose follows up to its limit",
  async (strategy) => {
    const model = scriptedModel([["```\nx = 1\n```\n", ...words(2000)]]);
    const { answer, usage } = await solve("Set x.", { model, strategy, answerType: "code", maxTokens: 200 });
    expect([answer, usage.generatedTokens]).toEqual(["x = 1", strategy === "single" ? 200 : 20]);
  },
);

test("a turn that ends inside its thought is made to answer, with no budget too", async () => {
  const model = scriptedModel(({ text }) => (text.endsWith("is:") ? " 7" : words(5)), { thinking: "template" });
  expect((await solve(QUESTION, { model, strategy: "single" })).answer).toBe("7");
});

test("a model that leaves the cue's line blank is asked once more", async () => {
  const model = scriptedModel(({ text }) => (text.endsWith("is: ") ? "7" : text.endsWith("is:") ? "\n" : words(9)));
  const { candidates } = await solve(QUESTION, { model, strategy: "budget@3" });
  expect(candidates).toMatchObject([{ answer: "7", status: "cut-off", tokens: 6 }]);
});
