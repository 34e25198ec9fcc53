import { expect, test } from "vitest";
import { ThinkfoldError } from "./errors.js";
import { printable, printableLines } from "./printable.js";

test.each([
  ["a colour code", "\u001b[31mred", "\\u001b[31mred"],
  ["an 8-bit escape", "\u009b2J", "\\u009b2J"],
  ["line breaks and tabs", "a\r\n\tb\u2028", "a\\r\\n\\tb\\u2028"],
  ["a change of direction", "a\u202eb", "a\\u202eb"],
])("%s is spelt out", (_, text, shown) => {
  expect(printable(text)).toBe(shown);
});

test("ordinary text of any script is left alone", () => {
  const text = "é 数学 שלום 👩‍🔬 \\frac{1}{2}";
  expect(printable(text)).toBe(text);
});

test("many lines keep their breaks and tabs, but cannot be overwritten", () => {
  expect(printableLines("a\r\n\tb\rc\u0008\n")).toBe("a\n\tb\\rc\\u0008\n");
});

test("an error's message is one printable line", () => {
  expect(new ThinkfoldError("engine-failed", "a\r\nb\u001b").message).toBe("a b\\u001b");
});
