import { expect, test } from "vitest";
import { loopback } from "../../../test/support/loopback.js";
import { GapFiller } from "../../models/remote/gap-filler.js";
import { ScriptedModel } from "../../models/scripted.js";
import { execute } from "../../session/execute.js";
import { handleFor } from "../../session/handles.js";
import { plan } from "../../session/plan.js";
import { openSession } from "../../session/session.js";
import { solve } from "../../session/solve.js";

/** Bars part the tokens. Each has the logprob -1, or -100 where a tilde marks it as no part of the answer. */
const tokensOf = (reply: string) =>
  reply.split("|").map((text) => ({ text: text.replace("~", ""), logprob: text.includes("~") ? -100 : -1 }));

async function answerLogprob(tokens, options, thinking?) {
  const model = handleFor(new ScriptedModel([tokens], { thinking }), { name: "m" });
  const { candidates } = await solve("What?", { model, strategy: "single", ...options });
  return candidates[0].scores.answerLogprob;
}

test.each([
  ["~So 12.\n|~The answer is:| 1|2|~.|~\nI hope that 12 helps", { answerType: "number" }, -2],
  ["~It is 1000.\n|~The answer is:| 1|,|000", { answerType: "number" }, -3],
  ["~We get|~ \\boxed{|7|~}", { answerType: "math" }, -1],
  ["~The answer is:| A|~\nA is a metal", { choices: ["A", "B"] }, -1],
  ["~Not shipping.\n|~The answer is:|~ **|Bill|ing|~**", { choices: ["billing", "shipping"] }, -2],
  ['{"a"|:| 1|}', { schema: { type: "object" } }, -4],
  ["Two| whole| words", { answerType: "free" }, -3],
])("the answer's tokens in %j are summed", async (reply, options, expected) => {
  expect(await answerLogprob(tokensOf(reply), options)).toBe(expected);
});

test("a thought is left out", async () => {
  const tokens = tokensOf("~<think>|~Yes sir|~</think>|Yes| sir");
  expect(await answerLogprob(tokens, { answerType: "free" }, "model")).toBe(-2);
});

test("there is none without an answer, or where a token's logprob is missing or only a mean", async () => {
  const number = { answerType: "number" };
  const tokens = [...tokensOf("The answer is:| 1"), { text: "2" }];
  const filler = new GapFiller();
  const filled = tokens.map(({ text, ...signals }) => ({ text, ...filler.fill(signals) }));
  expect(filled[2].logprob).toBe(-1);
  for (const reply of [tokensOf("No| idea"), tokens, filled])
    expect(await answerLogprob(reply, number)).toBeUndefined();
});

test.each([
  ["openai", -1],
  ["vllm", -1],
  ["ollama", -1],
  ["lm-studio", undefined],
  ["groq", undefined],
  ["anthropic", undefined],
] as const)("optional logprobs on %s give %s, and lose no reply", async (dialect, expected) => {
  const { options } = await loopback({ dialect, models: ["m"] });
  const planned = plan("What is 6 times 7?", openSession({ ...options, model: "m", strategy: "cons@2" }));
  const session = { ...planned.session, measures: { optionalLogprobs: true } };
  const { candidates, warnings } = await execute({ ...planned, session });
  expect(candidates.map(({ answer, scores }) => [answer, scores.answerLogprob])).toEqual(
    Array(2).fill(["42", expected]),
  );
  expect(warnings).toEqual([]);
});
