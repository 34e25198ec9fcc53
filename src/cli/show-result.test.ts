import { expect, test } from "vitest";
import { solve } from "../index.js";
import { scriptedModel } from "../testing.js";
import { showResult } from "./show-result.js";

test("auto's confidence is called a chance, and weights are shown where they beat the count", async () => {
  const model = scriptedModel([41, 41, 42].map((answer) => `The answer is: ${answer}`));
  const shown = async (options) =>
    showResult(await solve("What is 6 times 7?", { model, strategy: "auto@3", ...options }));
  const verifier = ({ steps }) => steps.map((step) => (step.includes("42") ? 0.9 : 0.05));
  expect(await shown({ verifier, strategy: "auto@6" })).toMatch(/chance that it is right.*42 .* \d, weighing \d/s);
  expect(await shown({})).not.toContain("weighing");
  expect(await shown({ strategy: "cons@3" })).toContain("not a probability");
});

test.each([
  ["estimated", /97% \(the estimated chance that it is right; not tuned/],
  ["calibrated", /97% \(the chance that it is right, by a policy tuned on this model and task/],
  ["share", /97% \(the winner's share of the vote, not a probability/],
])("a confidence of the kind %s is worded as one", async (confidenceKind, words) => {
  const result = await solve("What is 6 times 7?", { model: scriptedModel(["The answer is: 42"]) });
  expect(showResult({ ...result, confidence: 0.97, confidenceKind })).toMatch(words);
});
