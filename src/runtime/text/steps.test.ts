import fc from "fast-check";
import { expect, test } from "vitest";
import { runOn } from "../../../test/support/runs.js";
import { holds } from "../../../test/support/seeded.js";
import { ScriptedModel } from "../../models/scripted.js";
import { stepsOf } from "./steps.js";
import { placeTokens, pushToken, recount } from "./token.js";

const pieces = fc.array(fc.constantFrom("a", " b", ".\n", "\n", "\n\n", " ", ""), { maxLength: 25 });
const delimiters = fc.constantFrom("\n", "\n\n");

function written(texts) {
  const tokens = [];
  for (const text of texts) pushToken(tokens, text, {}, undefined, { state: Float32Array.of(1) });
  placeTokens(tokens, 0, texts.join("").length);
  return tokens;
}

test("every token, and every token's state, belongs to exactly one step", () => {
  holds(
    fc.property(pieces, delimiters, (texts, delimiter) => {
      const tokens = written(texts);
      const steps = stepsOf(texts.join(""), tokens, delimiter);
      fc.pre(steps.length > 0);
      expect(steps.flatMap((step) => step.tokens)).toEqual(tokens);
      for (const step of steps) {
        expect(step.tokens.reduce((sum, { states }) => sum + (states?.sum[0] ?? 0), 0)).toBe(step.tokens.length);
      }
    }),
    300,
  );
});

test("going step by step writes the same reply, and no step is blank or holds two", async () => {
  await holds(
    fc.asyncProperty(pieces, delimiters, async (texts, stepEnd) => {
      const { value } = await runOn(new ScriptedModel([texts]), async (run) => {
        const branch = run.open();
        const segments = [];
        do segments.push(await branch.extend({ stepEnd }));
        while (branch.last.finish === "step");
        return segments.map(({ text }) => text);
      });
      expect(value.join("")).toBe(texts.join(""));
      for (const text of value.slice(0, -1)) expect(stepsOf(text, [], stepEnd)).toHaveLength(1);
    }),
  );
});

test.each([
  [2, ["a", "bc"]],
  [4, ["a", "b", "c", ""]],
])("three streamed pieces that a server counts as %i tokens keep their text", (count, texts) => {
  const tokens = written(["a", "b", "c"]);
  recount(tokens, count);
  expect(tokens.map(({ text }) => text)).toEqual(texts);
});
