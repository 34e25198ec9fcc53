import { describe, expect, test } from "vitest";
import { MARKED, modelSaying, promptName, stepsOf } from "../../../test/support/correcting.js";
import { QUESTION } from "../../../test/support/runs.js";
import { bubblewrapForTests } from "../../../test/support/sandbox.js";
import { solve } from "../../index.js";
import { scriptedModel } from "../../testing.js";

const [WRONG, RIGHT] = ["6 * 7 = 41\nThe answer is: 41", "6 * 7 = 42\nThe answer is: 42"];
const USUAL = {
  draft: WRONG,
  critique: "6 * 7 is not 41.",
  revise: RIGHT,
  retry: RIGHT,
  lesson: "Multiply with care.",
};

async function corrected(strategy, replies = {}, { question = QUESTION, traits, ...options } = {}) {
  const model = modelSaying({ ...USUAL, ...replies }, traits);
  const result = await solve(question, { model, strategy, prompts: MARKED, seed: 1, ...options });
  const sent = (name) => model.prompts.filter((prompt) => promptName(prompt) === name).map(({ messages }) => messages);
  return { ...result, sent };
}

test("rci revises on its critique, and the trace accounts for every token after the draft", async () => {
  const result = await corrected("rci");
  expect(result).toMatchObject({ answer: "42", text: RIGHT, confidence: null, warnings: [], stopReason: "done" });
  expect(result.trace).toMatchObject([{ method: "rci", round: 1, before: "41", after: "42", ending: "revised" }]);
  expect(result.candidates.map(({ answer, status }) => [answer, status])).toEqual([
    ["41", "dropped"],
    ["42", "finished"],
  ]);
  const inRounds = result.trace[0].steps.reduce((sum, { tokens }) => sum + tokens, 0);
  expect(result.usage.generatedTokens).toBe(result.candidates[0].tokens + inRounds);
  expect(result.sent("revise")[0].slice(-2)).toMatchObject([
    { role: "assistant", content: WRONG },
    { content: expect.stringContaining("6 * 7 is not 41.") },
  ]);
});

test("each round of rci sees the latest reply alone", async () => {
  const { sent, trace } = await corrected("rci@3");
  expect(trace).toHaveLength(3);
  expect(sent("critique").map(([{ content }]) => content.includes("= 41"))).toEqual([true, false, false]);
});

test.each([
  ["rci", { critique: "" }, /A correction kept the earlier answer: the reply to the critique prompt was empty/],
  ["rci", { revise: "Sorry about that." }, /the revision gave no answer/],
  ["rci", { revise: "You are right, I slipped in step 2. Sorry." }, /the revision gave no answer/],
  ["rci", { revise: "My answer is sound.\nThe check misread one step." }, /the revision gave no answer/],
  ["self-refine", { feedback: "Hmm.", cued: " perhaps" }, /no verdict that could be read/],
  ["cove", { plan: " a fine reply." }, /no check question could be read/],
  ["cove", { plan: " is 6 * 7?", check: "" }, /no check question was answered/],
  ["reflexion", { verdict: "Hmm." }, /no verdict that could be read/],
])("%s keeps the earlier answer and warns after %j", async (strategy, replies, warning) => {
  expect(await corrected(strategy, replies)).toMatchObject({
    ...{ answer: "41", text: WRONG, stopReason: "done" },
    warnings: [expect.stringMatching(warning)],
  });
});

test.each([
  "42",
  "Again:\n6 * 7 = 42",
  "It is **42**.",
  "So there are 42 of them.",
  "\\boxed{42}\nSorry for the slip.",
])("the revision %j ends on its answer", async (revise) =>
  expect((await corrected("rci", { revise })).answer).toBe("42"),
);

test("an apology does not replace a short text", async () => {
  const replies = { draft: "The answer is: Austen", revise: "Sorry about that." };
  expect((await corrected("rci", replies, { answerType: "text" })).answer).toBe("Austen");
});

test("a critic that is still thinking at its limit is told from one that says nothing", async () => {
  const critique = `<think>${"and then ".repeat(100)}`;
  expect((await corrected("rci", { critique }, { maxTokens: 100 })).warnings).toEqual([
    expect.stringMatching(/still thinking.*--max-tokens/),
  ]);
});

test("the time limit stops a search that hangs", async () => {
  const search = () => new Promise(() => {});
  expect(await corrected("rarr", { query: " sevens" }, { search, maxSeconds: 1 })).toMatchObject({
    ...{ answer: "41", stopReason: "time-limit", trace: [{ ending: "limited" }] },
  });
});

test("a critic that the money cannot cover stops the run on cost, beside a cap on tokens", async () => {
  const critic = { name: "dear", model: modelSaying(USUAL), prices: { prompt: 0, generated: 1e7 } };
  const caps = { prices: { prompt: 0, generated: 0 }, maxCost: 1, maxTotalTokens: 5000 };
  expect(await corrected("rci", {}, { critic, ...caps })).toMatchObject({ answer: "41", stopReason: "cost-limit" });
});

test.each([
  ["single", {}, /single uses no correction prompts/],
  ["rci", { corpus: "notes" }, /rci uses no corpus/],
  ["reflexion", { search: () => [] }, /reflexion uses no search/],
  ["rarr", { search: () => [], corpus: "notes" }, /replaces the corpus/],
  ["rci", { critic: modelSaying(USUAL), prices: { prompt: 1, generated: 1 } }, /critic has no prices/],
])("%s warns of %o", async (strategy, options, warning) => {
  expect((await corrected(strategy, {}, options)).warnings).toContainEqual(expect.stringMatching(warning));
});

test("self-refine stops at a verdict of right, at a repeated answer and at its limit", async () => {
  const feedback = ["Off by one.\nVerdict: wrong", "Fine.\nVerdict: right"];
  expect(stepsOf(await corrected("self-refine@5", { feedback }))).toEqual([
    "feedback revise revised",
    "feedback accepted",
  ]);
  expect((await corrected("self-refine@5", { feedback: feedback[0] })).trace).toHaveLength(2);
  const revise = [1, 2, 3, 4].map((answer) => `The answer is: ${answer}`);
  expect(await corrected("self-refine@3", { feedback: feedback[0], revise })).toMatchObject({ answer: "3" });
});

test("a critic that forgets its verdict is given the start of the line, where the model can go on", async () => {
  const replies = { feedback: "Off by one.", cued: " wrong" };
  expect((await corrected("self-refine@1", replies)).answer).toBe("42");
  expect((await corrected("self-refine@1", replies, { traits: { continues: false } })).answer).toBe("41");
});

test("cove answers its checks at once, where neither the draft nor the question is seen", async () => {
  const check = "It is forty two, as far as I know.";
  const plan = " is 6 * 7?\n2. What is 7 * 6?\n3. What is 42 / 6?";
  const { sent, usage, answer } = await corrected("cove:checks=2", { plan, check }, { system: "Be brief." });
  expect(sent("check")).toEqual(
    ["6 * 7", "7 * 6"].map((sum) => [{ role: "user", content: `[check] Answer briefly: What is ${sum}?` }]),
  );
  expect(usage.generatedTokens - usage.chainTokens).toBe(check.split(" ").length + 1);
  expect(sent("revise")[0].at(-1).content).toContain(`What is 7 * 6? ${check}`);
  expect(answer).toBe("42");
});

describe("reflexion", () => {
  const verifier = ({ steps }) => steps.map((step) => (step.includes("42") ? 0.9 : step.includes("41") ? 0.3 : 0.1));

  test("retries without the draft and with every lesson so far", async () => {
    const replies = { verdict: "Verdict: wrong", lesson: ["First lesson.", "Second lesson."] };
    const { sent, answer } = await corrected("reflexion@2", replies);
    expect(sent("retry")[1]).toEqual([
      { role: "user", content: expect.stringMatching(/First lesson.\nSecond lesson./) },
    ]);
    expect(answer).toBe("42");
  });

  test("goes by a verifier where there is one, and discards a retry that scores lower", async () => {
    expect(stepsOf(await corrected("reflexion@3", {}, { verifier }))).toEqual([
      "verifier lesson retry verifier revised",
      "verifier accepted",
    ]);
    const worse = await corrected("reflexion", { retry: "The answer is: 7" }, { verifier });
    expect(worse).toMatchObject({ answer: "41", warnings: [expect.stringMatching(/scored the retry lower/)] });
    await expect(corrected("reflexion:verdict=verifier")).rejects.toThrow(/needs a verifier/);
  });

  test("with search, gives the retry what was found", async () => {
    const search = async (query) => [`All about ${query}.`];
    const { sent } = await corrected(
      "reflexion:search=on",
      { verdict: "Verdict: wrong", query: " six sevens" },
      { search },
    );
    expect(sent("retry")[0][0].content).toContain("All about six sevens.");
  });
});

describe("searching for facts", () => {
  const question =
    "Context: Nile: The Nile flows through Cairo.\n\nSeine: The Seine flows through Paris.\n\nQuestion: Which river flows through Cairo?";
  const facts = {
    ...{
      draft: "The answer is: the Seine",
      revise: "The answer is: the Nile",
      query: " river in Cairo\n2. Seine Paris",
    },
    weigh: ({ messages }) => `Verdict: ${/Evidence:\nNile[\s\S]*/.test(messages[0].content) ? "wrong" : "right"}`,
  };
  const options = { question, answerType: "text" };

  test("rarr revises on the passages that go against the reply, and no others", async () => {
    const result = await corrected("rarr", facts, options);
    expect(stepsOf(result)).toEqual(["query search search weigh weigh revise revised"]);
    expect(result.sent("revise")[0].at(-1).content).toMatch(/^(?!.*Paris).*Cairo/s);
    expect(stepsOf(await corrected("rarr", { ...facts, weigh: "Verdict: right" }, options))).toEqual([
      "query search search weigh weigh accepted",
    ]);
  });

  test("critic searches the question's own paragraphs", async () => {
    expect(await corrected("critic", facts, options)).toMatchObject({ answer: "the Nile", trace: { length: 2 } });
  });

  test("a search that fails keeps the draft", async () => {
    const search = () => Promise.reject(new Error("offline"));
    expect(await corrected("rarr@3", facts, { ...options, search })).toMatchObject({
      ...{ answer: "the Seine", trace: [{ ending: "failed" }] },
      warnings: [expect.stringMatching(/offline/)],
    });
  });

  test.each(["rarr", "critic", "reflexion:search=on", "rci+rarr"])(
    "%s is refused with nothing to search",
    async (strategy) => {
      const model = modelSaying(facts);
      await expect(solve("Who wrote Emma?", { model, strategy, answerType: "text" })).rejects.toThrow(/--corpus.*rci/);
      expect(model.prompts).toEqual([]);
    },
  );
});

describe.skipIf(!(await bubblewrapForTests()))("in the sandbox", () => {
  test("critic revises on a program's result, and stops once the two agree", async () => {
    const result = await corrected("critic@3", { program: "print(6 * 7)\n```" });
    expect(stepsOf(result)).toEqual(["program python revise revised", "program python accepted"]);
    expect(result.sent("revise")[0].at(-1).content).toContain("It gave: 42");
  });

  test("critic does not run another language as Python", async () => {
    const draft = "```js\nconst twice = (x) => 2 * x;\n```";
    expect(await corrected("critic", { draft }, { answerType: "code" })).toMatchObject({
      ...{ text: draft, warnings: [expect.stringMatching(/only Python.*js/)] },
    });
  });

  test("a program that floods its output is stopped, and the next round is told", async () => {
    const result = await corrected("critic", { program: ["while True: print(1)\n```", "print(42)\n```"] });
    expect(stepsOf(result)).toEqual(["program python kept", "program python revise revised"]);
    expect(result.sent("program")[1][0].content).toMatch(/while True.*Error: /s);
    expect(result.answer).toBe("42");
  });

  test.each([
    ["critic", ["tests diagnose revise revised", "tests accepted"]],
    ["reflexion@2", ["tests lesson retry revised", "tests accepted"]],
  ])("%s mends code that fails a visible example", async (strategy, steps) => {
    const fenced = (body) => `\`\`\`python\ndef twice(x):\n    ${body}\n\`\`\``;
    const question = `Complete it.\n\n${fenced('"""\n    >>> twice(3)\n    6\n    """')}`;
    const mended = fenced("return 2 * x");
    const replies = { draft: fenced("return x * x"), diagnose: "It squares.", revise: mended, retry: mended };
    const result = await corrected(strategy, replies, { question, answerType: "code" });
    expect(stepsOf(result)).toEqual(steps);
    expect(result.answer).toContain("2 * x");
  });
});

describe("mixtures", () => {
  test("each part corrects the reply of the one before", async () => {
    const replies = { plan: " is 6 * 7?", check: "42.", revise: ["The answer is: 40", RIGHT] };
    const { trace, strategy } = await corrected("CoVe + RCI", replies);
    expect(trace.map(({ method, before, after }) => [method, before, after])).toEqual([
      ["cove", "41", "40"],
      ["rci", "40", "42"],
    ]);
    expect(strategy).toBe("cove+rci");
  });

  test("a vote's confidence stands only while its answer does", async () => {
    const draft = [RIGHT, WRONG, WRONG, WRONG];
    expect(await corrected("cons@4+rci", { draft, revise: WRONG })).toMatchObject({ answer: "41", confidence: 0.75 });
    expect(await corrected("cons@4+rci", { draft })).toMatchObject({
      answer: "42",
      confidence: null,
      tally: [{ count: 1 }],
    });
  });

  test.each([
    ["rci+cons", /cons takes no draft.*rci/],
    ["rci+", /each side/],
    ["pass@4+rci", /no reply to correct/],
    [Array(9).fill("rci").join("+"), /at most 8 parts/],
    ["rci@17", /rounds.*from 1 to 16/],
    ["weighted+rci", /weighted needs a verifier/],
  ])("%s is refused", (strategy, message) => expect(corrected(strategy)).rejects.toThrow(message));
});

test("a critic writes the critique at its own prices, and the model itself the revision", async () => {
  const model = modelSaying({ critique: "Six sevens make forty two." });
  const critic = { name: "strong", model, prices: { prompt: 0, generated: 1e6 } };
  const result = await corrected("rci", {}, { critic, prices: { prompt: 0, generated: 0 } });
  expect(model.prompts.map(promptName)).toEqual(["critique"]);
  expect(result.sent("critique")).toEqual([]);
  expect(result.sent("revise")[0].at(-1).content).toContain("Six sevens");
  expect(result.usage).toMatchObject({ cost: 6, calls: 3, chainTokens: result.usage.generatedTokens });
});

test("the total cap holds over the generator and the critic, and half a revision replaces nothing", async () => {
  const whole = (await corrected("rci")).usage.generatedTokens;
  for (let cap = 16; cap < whole; cap++) {
    const result = await corrected("rci@4", {}, { maxTotalTokens: cap, critic: modelSaying(USUAL) });
    expect(result, `a cap of ${cap}`).toMatchObject({ answer: "41", stopReason: "token-limit" });
    expect(result.usage.generatedTokens).toBeLessThanOrEqual(cap);
  }
});

test("a prompt that might overflow the context keeps the draft", async () => {
  const { answer, warnings } = await corrected("rci", {}, { traits: { contextTokens: 50 } });
  expect([answer, warnings]).toEqual(["41", [expect.stringMatching(/might not fit the context/)]]);
});

test("the prompts fit the kind of task", async () => {
  const critiques = [];
  const model = scriptedModel(({ messages, sample }) => {
    if (sample === 1) critiques.push(messages[0].content);
    return "x";
  });
  for (const answerType of ["number", "choice", "text", "code"])
    await solve("Q", { model, strategy: "rci", answerType });
  expect(new Set(critiques).size).toBe(4);
});

test("a typed answer is revised within its schema", async () => {
  const schema = { type: "object", properties: { product: { type: "number" } }, required: ["product"] };
  const replies = { draft: '{"product": 41}', revise: ['{"product": 42}', '{"product": "many"}'] };
  expect(await corrected("rci@2", replies, { schema })).toMatchObject({
    answer: { product: 42 },
    warnings: { length: 1 },
  });
});
