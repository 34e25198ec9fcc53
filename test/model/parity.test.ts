import { expect, test } from "vitest";
import { lensMeasures } from "../support/lens.js";
import { PARITY, signalsFor } from "../support/parity.js";
import { openSmallEngine } from "../support/real-engine.js";

test("prompts have the token ids that transformers gives them", async ({ skip }) => {
  const { engine, template } = (await openSmallEngine(skip)).current();
  expect(PARITY.cases).not.toHaveLength(0);
  for (const { question, promptTokens } of PARITY.cases) {
    const { parts } = template.render({ messages: [{ role: "user", content: question }] });
    expect(await engine.call("tokenise", { parts, isPrompt: true })).toEqual(promptTokens);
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

test("divergences are within 0.01 bits of PyTorch's on average, and 97% of the deep flags are the same", async ({
  skip,
}) => {
  const { engine } = (await openSmallEngine(skip)).current();
  await engine.call("openLens", null);
  const [errors, agreements] = [[], []];
  for (const reference of PARITY.cases) {
    const naive = await signalsFor(engine, reference, { measures: lensMeasures(true) });
    const fast = await signalsFor(engine, reference, { measures: lensMeasures(false) });
    expect(fast.map(({ deep }) => deep)).toEqual(naive.map(({ deep }) => deep));
    for (const [index, { divergence, deep }] of naive.entries()) {
      errors.push(...divergence.map((bits, layer) => Math.abs(bits - reference.divergence[index][layer])));
      agreements.push(deep === reference.settlingDepth[index] >= Math.ceil(PARITY.rho * PARITY.layers));
    }
  }
  expect(errors.reduce((sum, error) => sum + error) / errors.length).toBeLessThanOrEqual(0.01);
  expect(agreements.filter(Boolean).length / agreements.length).toBeGreaterThanOrEqual(0.97);
});
