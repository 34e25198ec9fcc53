import { expect, test } from "vitest";
import { PARITY, signalsFor } from "../support/parity.js";
import { openSmallEngine } from "../support/real-engine.js";

test("prompts have the token ids that transformers gives them", async ({ skip }) => {
  const { engine, template } = (await openSmallEngine(skip)).current();
  expect(PARITY.cases).not.toHaveLength(0);
  for (const { question, promptTokens } of PARITY.cases) {
    const { parts } = template.render({ messages: [{ role: "user", content: question }] });
    expect(await engine.call("tokenise", { parts, startsText: true })).toEqual(promptTokens);
  }
});

test("logprobs at Q8_0 are within 0.05 of PyTorch's on average", async ({ skip }) => {
  const { engine } = (await openSmallEngine(skip)).current();
  const errors = [];
  for (const reference of PARITY.cases) {
    const signals = await signalsFor(engine, reference);
    errors.push(...signals.map(({ logprob }, index) => Math.abs(logprob - reference.logprob[index])));
  }
  expect(errors.reduce((sum, error) => sum + error) / errors.length).toBeLessThanOrEqual(0.05);
});
