import { describe, expect, it } from "vitest";
import { bubblewrapForTests } from "../../../test/support/sandbox.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { passesTests } from "./tests.js";

const sandbox = (await bubblewrapForTests()) as Sandbox;

const task = {
  prompt: `from typing import List

def twice(n):
    return 2 * n

def double_all(values: List[int]) -> List[int]:
    """Doubles each value ➞ a new list."""
`,
  entryPoint: "double_all",
};
const TESTS = "def check(candidate):\n    assert candidate([1, 4]) == [twice(1), twice(4)]\n";
const HEAD = "def double_all(values: List[int]):\n";
const BODY = "    return [twice(value) for value in values]";
const WHOLE = HEAD + BODY;

describe.skipIf(!sandbox)("passesTests (needs bubblewrap and Python)", () => {
  it.each([
    ["a body", BODY],
    ["a body without its indentation", "result = []\nfor v in values:\n    result.append(2 * v)\nreturn result"],
    ["a body indented by two", "  return [2 * v for v in values]"],
    ["a body and then a helper", "    return list(map(grow, values))\n\ndef grow(n):\n    return n + n"],
    ["a recursive body", "    return values and [2 * values[0]] + double_all(values[1:])"],
    ["a function that relies on the prompt's imports and helpers", WHOLE],
    ["an indented function", WHOLE.replace(/^/gm, "   ")],
    ["a future import", `from __future__ import annotations\n${WHOLE}`],
    ["a main block", `${WHOLE}\nif __name__ == "__main__":\n    print(double_all(input()))`],
    ["more printing than the output limit", `${WHOLE}\nprint("é" * 3_000_000)`],
    ["a helper named check", `def check(n):\n    return 2 * n\n${HEAD}    return [check(v) for v in values]`],
    ["quotes and escapes", `${WHOLE}  # """ ''' \\ \u2028 😀`],
  ])("passes %s", async (_, code) => {
    expect(await passesTests(sandbox, task, TESTS, code)).toBe(true);
  });

  it.each([
    ["a wrong result", "    return values"],
    ["nothing", ""],
    ["a syntax error", "def double_all(:"],
    ["another name", WHOLE.replace("double_all", "other")],
    ["an exit on loading", `${WHOLE}\nimport sys\nsys.exit(0)`],
    ["an exit in the function", "    exit(0)"],
    ["a hard exit that claims success", "    import os\n    os.write(1, b'passed')\n    os._exit(0)"],
    ["a changed helper that the tests use", `def twice(n):\n    return 0\n${WHOLE}`],
    ["an endless loop", "    while True: pass"],
  ])("fails %s", async (_, code) => {
    expect(await passesTests(sandbox, task, TESTS, code)).toBe(false);
  });

  it("takes a prompt that stops at the signature", async () => {
    const bare = { prompt: "def one():\n", entryPoint: "one" };
    expect(await passesTests(sandbox, bare, "def check(f):\n    assert f() == 1", "return 1")).toBe(true);
  });
});

it("does not call an outage a failed test", async () => {
  const broken: Sandbox = { kind: "docker", runPython: () => Promise.reject(new Error("down")) };
  await expect(passesTests(broken, task, TESTS, BODY)).rejects.toThrow("down");
});
