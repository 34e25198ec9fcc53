import { expect, test } from "vitest";
import { modelWithLengths, runOn } from "../../../test/support/runs.js";
import { ScriptedModel } from "../../models/scripted.js";

const onBranch = async (model, body, settings) => (await runOn(model, (run) => body(run.open()), settings)).value;

/** Says `reply`, and `answer` once it is cued. */
const cued = (reply, answer, options) =>
  new ScriptedModel(({ text }) => (text.endsWith("The answer is:") ? answer : reply), options);

async function cutAndForce(branch) {
  await branch.extend({ maxTokens: 3 });
  await branch.forceAnswer();
  return branch.candidate();
}

test.each([
  [{}, { text: "one two. three", tokens: 4, finish: "end" }],
  [{ maxTokens: 2 }, { text: "one two.", tokens: 2, finish: "length" }],
  [{ maxTokens: 0 }, { text: "", tokens: 0, finish: "length" }],
  [{ stop: [". th"] }, { text: "one two", tokens: 3, finish: "stop", stopString: ". th" }],
])("extend(%j) says why it ended", async (options, segment) => {
  expect(await onBranch(new ScriptedModel(["one two. three"]), (branch) => branch.extend(options))).toMatchObject(
    segment,
  );
});

test("a fork starts as a copy, and neither sees what the other adds", async () => {
  const [parent, fork] = await onBranch(new ScriptedModel(["a b c"]), async (branch) => {
    await branch.extend({ maxTokens: 2 });
    const copy = branch.fork();
    branch.append("!");
    branch.release();
    await copy.extend();
    return [branch, copy];
  });
  expect([parent.text, parent.tokens, fork.text, fork.tokens, fork.last.text]).toEqual(["a b!", 2, "a b c", 4, " c"]);
});

test("the limit for one sample holds over extends, forks and the forced answer", async () => {
  const tokens = await onBranch(
    new ScriptedModel(() => " w".repeat(100)),
    async (branch) => {
      await branch.extend({ maxTokens: 10 });
      const fork = branch.fork();
      await fork.extend({ maxTokens: 1000 });
      return [(await fork.forceAnswer()).tokens, fork.tokens];
    },
    { maxTokens: 40 },
  );
  expect(tokens).toEqual([10, 40]);
});

test("a cut-off sample has an answer only once it is forced", async () => {
  const [before, after] = await onBranch(cued("It is 12 or so I think", " 42\nBecause 7"), async (branch) => {
    await branch.extend({ maxTokens: 3 });
    const cut = branch.candidate();
    await branch.forceAnswer();
    return [cut, branch.candidate()];
  });
  expect(before).toMatchObject({ status: "cut-off", answer: null });
  expect(after).toMatchObject({ status: "cut-off", answer: "42", text: "It is 12\nThe answer is: 42" });
});

test.each([
  ["is empty", "\n"],
  ["ran out of tokens inside a number", [" 1", ...Array(50).fill("1")]],
])("a forced answer that %s gives none", async (_, answer) => {
  expect(await onBranch(cued("It is 12 or so", answer), cutAndForce)).toMatchObject({ answer: null });
});

test.each([
  ["model", "<think> try 12 and 13"],
  ["template", "Now try 12 and 13"],
])("a thought that the %s opened is closed before an answer is forced", async (thinking, reply) => {
  expect(await onBranch(cued(reply, " 42", { thinking }), cutAndForce)).toMatchObject({
    thinking: expect.stringMatching(/try 12$/),
    text: "The answer is: 42",
    answer: "42",
  });
});

test("a reply that ends inside its thought has no answer", async () => {
  const candidate = await onBranch(
    new ScriptedModel(["<think> The answer is 12"], { thinking: "model" }),
    async (branch) => {
      await branch.extend();
      return branch.candidate();
    },
  );
  expect(candidate).toMatchObject({ text: "", answer: null, status: "cut-off" });
});

test("segments hold only the new part of the thought and of the reply", async () => {
  const segments = await onBranch(
    new ScriptedModel(["<think> a b </think> c d"], { thinking: "model" }),
    async (branch) => [
      await branch.extend({ maxTokens: 2 }),
      await branch.extend({ maxTokens: 3 }),
      await branch.extend(),
    ],
  );
  expect(segments.map(({ thinking, text }) => `${thinking}|${text}`)).toEqual(["a|", " b|c", "| d"]);
});

test("a candidate's scores are the means of its tokens' signals", async () => {
  const reply = [
    { text: "4", logprob: -1, selfCertainty: 2 },
    { text: "2", logprob: -2, selfCertainty: 6 },
  ];
  const { scores } = await onBranch(new ScriptedModel([reply]), async (branch) => {
    await branch.extend({ maxTokens: 1 });
    await branch.extend();
    return branch.candidate();
  });
  expect(scores).toMatchObject({ meanLogprob: -1.5, selfCertainty: 4 });
});

test("a branch that is released before its first token costs nothing", async () => {
  const { value, usage } = await runOn(modelWithLengths([5]), async (run) => {
    const branch = run.open();
    const segment = branch.extend();
    branch.release();
    branch.release();
    return [await segment, branch.candidate()];
  });
  expect(value).toMatchObject([{ finish: "released" }, { status: "dropped", answer: null }]);
  expect(usage).toMatchObject({ generatedTokens: 0, calls: 0 });
});
