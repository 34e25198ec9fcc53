import { expect, it } from "vitest";
import { findStub } from "./stub.js";

const STUB = 'import math\n\ndef help(x):\n    return x\n\ndef area(r: float) -> float:\n    """Of a circle."""\n';
const fenced = (code: string): string => `Complete it.\n\`\`\`python\n${code}\n\`\`\`\nThanks.`;

it.each([
  ["in a fence", fenced(STUB)],
  ["amid prose", `Complete it.\n${STUB}\nThanks.`],
  ["with a placeholder", fenced(`${STUB}    # TODO\n    pass`)],
  ["with Windows line ends", fenced(STUB).replaceAll("\n", "\r\n")],
  ["before a block of tests", fenced(STUB) + fenced("assert area(0) == 0")],
])("finds a stub %s", (_, question) => {
  expect(findStub(question)).toEqual({ prompt: STUB, entryPoint: "area" });
});

it("finds a signature alone, over several lines", () => {
  expect(findStub("def f(\n  a=(1, 2),\n): ...")).toEqual({ prompt: "def f(\n  a=(1, 2),\n):\n", entryPoint: "f" });
});

it.each([
  "Write a function that sorts.",
  fenced(`${STUB}    return r`),
  "def f(x): return x",
  fenced("function f() {}"),
])("finds none in %j", (question) => {
  expect(findStub(question)).toBeUndefined();
});
