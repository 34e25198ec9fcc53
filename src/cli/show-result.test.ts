import { expect, test } from "vitest";
import { solve } from "../index.js";
import { scriptedModel } from "../testing.js";
import { showResult } from "./show-result.js";

test("a calibrated confidence is called a chance, and weights are shown where they beat the count", async () => {
  const model = scriptedModel([41, 41, 42].map((answer) => `The answer is: ${answer}`));
  const shown = async (options) =>
    showResult(await solve("What is 6 times 7?", { model, strategy: "auto@3", ...options }));
  const verifier = ({ steps }) => steps.map((step) => (step.includes("42") ? 0.9 : 0.05));
  expect(await shown({ verifier, strategy: "auto@6" })).toMatch(/chance that it is right.*42 .* \d, weighing \d/s);
  expect(await shown({})).not.toContain("weighing");
  expect(await shown({ strategy: "cons@3" })).toContain("not a probability");
});

test("a confidence from the default policy says that it is not tuned", async () => {
  const result = await solve("What is 6 times 7?", { model: scriptedModel(["The answer is: 42"]) });
  const shown = [showResult(result), showResult(result, undefined, true)];
  expect(shown.map((text) => text.includes("not tuned to this model or task"))).toEqual([true, false]);
});
