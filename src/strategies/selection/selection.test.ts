import { describe, expect, test } from "vitest";
import { watchedModel } from "../../../test/support/runs.js";
import { solve } from "../../index.js";
import { scriptedModel } from "../../testing.js";

/** A reply of `length` tokens with its end, whose last word is its answer. `signals` gives each token's. */
const reply = (answer, length, signals = (_index) => ({})) =>
  Array.from({ length: length - 1 }, (_, index) => ({
    text: index === length - 2 ? ` ${answer}` : " w",
    ...signals(index),
  }));

const extract = (text) => /[A-Z]$/.exec(text)?.[0];
const ask = (replies, strategy, options = {}) =>
  solve("Which?", { model: scriptedModel(replies), strategy, extract, ...options });
const keptOf = ({ candidates }) => candidates.flatMap(({ status }, index) => (status === "dropped" ? [] : index));
const streamOf = (answers) => [...answers].map((answer, index) => reply(answer, 3 + ((index * 7) % 5)));

describe("on the reference pool of eight", () => {
  const lengths = [120, 400, 90, 300, 500, 40, 200, 350];
  const deepTokens = [15, 5, 13, 11, 6, 2, 13, 11];
  const certainty = [9, 12, 8, 11, 10, 7, 6, 13];
  // Past the prefix every signal says the opposite, so that scoring too much shows.
  const pool = [..."ABABBCAB"].map((answer, sample) =>
    reply(answer, lengths[sample], (index) => ({
      deep: index < 50 ? index < deepTokens[sample] : answer === "B",
      selfCertainty: index < 50 ? certainty[sample] : 20 - certainty[sample],
    })),
  );

  test.each([
    ["cons@8", [0, 1, 2, 3, 4, 5, 6, 7], "B", 2000],
    ["long@8", [1, 3, 4, 7], "B", 2000],
    ["short@8", [0, 2, 5, 6], "A", 1250],
    ["self-certainty@8", [1, 3, 4, 7], "B", 1740],
    ["think@8", [0, 2, 3, 6], "A", 900],
    ["short@8:m=1", [5], "C", 320],
    ["short@8:m=2", [2, 5], "C", 670],
    ["short@8:m=3", [0, 2, 5], "A", 850],
    ["think@1", [0], "A", 120],
    ["think@8:keep=0.01", [0], "A", 460],
  ])("%s keeps %j and answers %s for %i tokens", async (strategy, kept, answer, tokens) => {
    const result = await ask(pool, strategy);
    expect([keptOf(result), result.answer, result.usage.generatedTokens]).toEqual([kept, answer, tokens]);
  });

  test("think reports the prefix's ratio, and scores a shorter sample on what it has", async () => {
    const { candidates } = await ask(pool, "think@8");
    expect(candidates.map(({ scores }) => scores.deepThinkingRatio)).toEqual([
      0.3,
      0.1,
      0.26,
      0.22,
      0.12,
      2 / 39,
      0.26,
      0.22,
    ]);
    expect(candidates[1]).toMatchObject({ status: "dropped", answer: null, tokens: 50 });
  });

  test.each([
    [2000, "token-limit"],
    [9000, "done"],
  ])("short says so when a cap kept it from starting all samples together: %i gives %s", async (cap, stopReason) => {
    expect((await ask(pool, "short@8", { maxTotalTokens: cap })).stopReason).toBe(stopReason);
  });

  test("under a tight cap think draws fewer prefixes and still finishes a sample", async () => {
    const result = await ask(pool, "think@8", { maxTotalTokens: 300, maxTokens: 600 });
    expect(result).toMatchObject({ answer: "A", stopReason: "token-limit", candidates: { length: 2 } });
  });
});

test.each(["think@4", "self-certainty@4", "short@4", "long@4", "adaptive@4", "deepconf@4:warmup=2", "universal@4"])(
  "%s gives no answer, and bills every token, when no sample has one",
  async (strategy) => {
    const result = await ask([reply("none", 5)], strategy);
    expect(result).toMatchObject({ answer: null, confidence: null, tally: [], usage: { generatedTokens: 20 } });
  },
);

describe("short", () => {
  test("races on while no finished sample has an answer", async () => {
    const result = await ask([reply("none", 3), reply("A", 9), reply("B", 20)], "short@3:m=1");
    expect([result.answer, result.usage.generatedTokens]).toEqual(["A", 21]);
  });

  test("a tie goes to the shortest, even when a cap runs the samples in turn", async () => {
    expect((await ask([reply("A", 9), reply("B", 3)], "short@2:m=2", { maxTotalTokens: 100 })).answer).toBe("B");
  });

  test("with m, the shortest thought wins, and only it writes its reply", async () => {
    const script = ["<think> a b c d </think> B", "<think> a </think> one two three four five six A"];
    const result = await solve("Which?", {
      model: scriptedModel(script, { thinking: "model" }),
      strategy: "short@2:m=1",
      extract,
    });
    expect([result.answer, result.candidates.map(({ tokens }) => tokens)]).toEqual(["A", [3, 11]]);
  });
});

describe("adaptive", () => {
  test.each([
    ["AAAAAAAA", 4, "confident"],
    ["ABAAAAAAAA", 7, "confident"],
    ["AxAAAA", 5, "confident"],
    ["ABABABAB", 8, "done"],
  ])("on %s it draws %i samples", async (answers, drawn, stopReason) => {
    const result = await ask(streamOf(answers), `adaptive@${answers.length}`);
    expect(result).toMatchObject({ answer: "A", stopReason, candidates: { length: drawn } });
  });

  test("its first four samples run side by side", async () => {
    expect((await ask([reply("A", 10)], "adaptive")).usage).toMatchObject({ generatedTokens: 40, chainTokens: 10 });
  });
});

describe("deepconf", () => {
  const flat = (answer, topConfidence) => reply(answer, 9, () => ({ topConfidence }));
  const five = [..."BABAB"].map((answer, index) => flat(answer, [3, 5, 4, 6, 2][index]));
  const dipping = reply("B", 9, (index) => ({ topConfidence: [5, 6, 4, 2, 3, 7, 8, 6][index] }));

  test.each([
    [0.1, [3], { A: 6 }],
    [0.9, [0, 1, 2, 3], { A: 11, B: 7 }],
  ])("offline with keep=%f, samples %j vote with the weights %j", async (keep, kept, weights) => {
    const result = await ask(five, `deepconf@5:mode=offline,keep=${keep}`);
    expect(keptOf(result)).toEqual(kept);
    expect(Object.fromEntries(result.tally.map(({ answer, weight }) => [answer, weight]))).toEqual(weights);
    if (keep === 0.9) expect(result.confidence).toBeCloseTo(0.611111, 6);
  });

  test.each([
    [3.5, { status: "dropped", tokens: 5, answer: null }],
    [3, { status: "finished", tokens: 9, answer: "B" }],
  ])("online with a threshold of %f, a sample that dips to 3 ends as %j", async (threshold, fate) => {
    const { candidates } = await ask(
      [flat("A", threshold), flat("C", threshold), dipping],
      "deepconf@3:warmup=2,window=3",
    );
    expect(candidates[2]).toMatchObject(fate);
  });

  test("online it stops at a consensus, straight after the warm-up too", async () => {
    expect(await ask([flat("A", 4)], "deepconf@32")).toMatchObject({
      stopReason: "confident",
      candidates: { length: 16 },
    });
    const split = await ask([flat("B", 4), ...Array(30).fill(flat("A", 4))], "deepconf@30:warmup=2,consensus=0.75");
    expect(split).toMatchObject({ answer: "A", stopReason: "confident", candidates: { length: 4 } });
  });
});

describe("universal", () => {
  const judged = (verdict, forced = "") => {
    const script = ({ messages, text, sample }) => {
      if (!messages[0].content.includes("Reply 3:")) return ["red", "green", "blue"][sample];
      return text === "" ? verdict : forced;
    };
    return solve("Name a colour.", { model: scriptedModel(script), strategy: "universal@3", answerType: "free" });
  };

  test("the judge's last choice is returned unchanged, and its tokens are billed", async () => {
    const result = await judged("CHOICE: 1 no, CHOICE: 3");
    expect(result).toMatchObject({ answer: "blue", warnings: [], usage: { generatedTokens: 12 } });
  });

  test("a choice out of range falls back on the first reply, and says so", async () => {
    expect(await judged("CHOICE: 9")).toMatchObject({
      answer: "red",
      warnings: [expect.stringContaining("named no reply")],
    });
  });

  test("a long thought does not cost a short reply its middle", async () => {
    const model = watchedModel([`<think>${" w".repeat(600)} </think> Red and green`], { contextTokens: 1000 });
    await solve("Name a colour.", { model, strategy: "universal@2", answerType: "free" });
    expect(model.prompts[1].messages[0].content).toContain("Reply 1:\nRed and green");
  });

  test("a judge that rambles is made to choose", async () => {
    expect(await judged("They are all lovely.", " 2")).toMatchObject({ answer: "green", warnings: [] });
  });
});

test.each([
  ["think@8:g=1", /option g must be a number above 0 and below 1/],
  ["think@8:rho=0", /option rho/],
  ["think@8:keep=1.5", /option keep/],
  ["self-certainty:prefix=0", /option prefix/],
  ["short@4:m=5", /option m \(5\) is above/],
  ["short@4:m=1,keep=0.5", /option m .* keep/],
  ["adaptive:threshold=1", /option threshold/],
  ["deepconf:score=tail", /option score=tail needs mode=offline/],
  ["deepconf:mode=offline,warmup=4", /option warmup/],
  ["budget@10:min=11", /option min/],
  ["budget@-1", /number of tokens/],
  ["cons@4:budget=1.5", /option budget/],
  ["pass@4", /needs gold answers/],
])("%s is refused by name before a token is spent", async (strategy, message) => {
  const model = scriptedModel(["A"]);
  await expect(solve("Which?", { model, strategy })).rejects.toThrow(message);
  expect(model.generatedTokens).toBe(0);
});
