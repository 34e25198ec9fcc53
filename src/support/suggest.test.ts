import { expect, test } from "vitest";
import { nearest, quote, suggestion } from "./suggest.js";

const KNOWN = ["cons", "greedy", "maxTokens", "maxTotalTokens", "temperature"];

test.each([
  ["cosn", "cons"],
  ["GREDY", "greedy"],
  ["max_tokens", "maxTokens"],
  ["maxtotaltoken", "maxTotalTokens"],
  ["temp", "temperature"],
  ["self-consistency", "cons"],
  ["banana", undefined],
  ["co", undefined],
  ["", undefined],
])("the nearest word to %j is %s", (typed, meant) => {
  expect(nearest(typed, KNOWN)).toBe(meant);
});

test("a suggestion names the near word, or else all of them", () => {
  expect(suggestion("of", ["on", "auto"])).toBe('Did you mean "on"?');
  expect(suggestion("never", ["on", "auto"])).toBe("Use one of: on, auto.");
});

test("a quotation is short and on one line", () => {
  expect(quote('a\n"b"')).toBe('"a\\n\\"b\\""');
  expect(quote("x".repeat(10_000))).toMatch(/^"x{1,200}…"$/);
});
