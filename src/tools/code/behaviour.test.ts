import { describe, expect, it } from "vitest";
import { bubblewrapForTests } from "../../../test/support/sandbox.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { behaviourKey } from "./behaviour.js";
import { FIND_EXAMPLES } from "./examples.js";
import { runHarness } from "./harness.js";
import type { CodeTask } from "./task.js";

const sandbox = (await bubblewrapForTests()) as Sandbox;

function taskOf(parameters: string, docstring: string): CodeTask {
  return { prompt: `def f(${parameters}):\n    """\n${docstring.replace(/^/gm, "    ")}\n    """\n`, entryPoint: "f" };
}

/** The arguments of each example that the prompt shows, as Python: `([1, 2], 'a')`. */
async function exampleInputs(sandbox: Sandbox, task: CodeTask) {
  const list = 'report("\\n".join(arguments_text(*example) for example in example_inputs()))';
  const { reported } = await runHarness(sandbox, task, FIND_EXAMPLES + list, {});
  return reported ? reported.split("\n") : [];
}

describe.skipIf(!sandbox)("a prompt's example inputs (needs bubblewrap and Python)", () => {
  it.each([
    ["s", ">>> f('a)\\n')\n1\n>>> round(f('b'), 2)", ["('a)\\n')", "('b')"]],
    ["a, b", "f(1, b=2 * 3) ➞ 7\nf([\n  1,\n], -2) == 3\nf(1, b=6)", ["(1, b=6)", "([1], -2)"]],
    ["n", "Write f() so that f(n) = f(n - 1) + f(...), as in f(4) => 9", ["(4)"]],
    ["s, k", 'For s = "x, y", k = 2.5, the result is 1\nFor s = "", k = 10.', ["('x, y', 2.5)", "('', 10)"]],
    ["xs", "Input: [1, [2]]\nOutput: 3", ["([1, [2]])"]],
    ["rows, size", "Input:\n  rows : [[0]]\n  box_size : 2", ["([[0]], 2)"]],
    ["xs", "assert other_name([1]) => 1", ["([1])"]],
    ["s", "f(abc) => True", ["('abc')"]],
    ["n", "Counts up to n, where 1 <= n <= 9.", []],
  ])("reads f(%s) from %j", async (parameters, docstring, inputs) => {
    expect(await exampleInputs(sandbox, taskOf(parameters, docstring))).toEqual(inputs);
  });
});

describe.skipIf(!sandbox)("behaviourKey (needs bubblewrap and Python)", () => {
  const shown = taskOf("n", ">>> f(1)\n2\n>>> f(3)\n6");
  const unshown = taskOf("n", "Doubles n.");
  const agree = async (task: CodeTask, first: string, second: string): Promise<boolean> => {
    const key = await behaviourKey(sandbox, task, first);
    return key !== null && key === (await behaviourKey(sandbox, task, second));
  };

  it.each([
    ["return 2 * n", "def f(x):\n    print(x)\n    return x + x\nprint(f(9))"],
    ["return 2 * n", "return 2.0 * n"],
    ["return 0.1 + 0.2", "return 0.3"],
    ["return {'a': 1, 'b': {0, 8}}", "return {'b': {8, 0}, 'a': 1}"],
  ])("groups %j with %j", async (first, second) => {
    expect(await agree(shown, first, second)).toBe(true);
  });

  it.each([
    ["return 2 * n", "return n + 1"],
    ["return n", "return str(n)"],
    ["return [n]", "return (n,)"],
    ["return 10 ** 20", "return 10 ** 20 + 1"],
  ])("separates %j from %j", async (first, second) => {
    expect(await agree(shown, first, second)).toBe(false);
  });

  it.each(["return 1 / (n - 3)", "exit(0)", "pass", "def f(:"])("does not pool copies of %j", async (code) => {
    expect(await agree(shown, code, code)).toBe(false);
  });

  it("gives no key to a program that runs out of time", async () => {
    expect(await behaviourKey(sandbox, shown, "while True: pass")).toBeNull();
  });

  it("compares the form of the code where the prompt shows no example", async () => {
    const body = "    twice = 2*n\n    return twice";
    const whole = 'def f(x: int) -> int:\n  "Doubles."\n  y = (2 * x)  # easy\n  return y\nprint(f(2))';
    expect(await agree(unshown, body, whole)).toBe(true);
    expect(await agree(unshown, body, body.replace("2", "3"))).toBe(false);
    expect(await agree(unshown, "def f(:", "def f(:")).toBe(false);
  });
});
