import { describe, expect, it } from "vitest";
import { bubblewrapForTests } from "../../../test/support/sandbox.js";
import { TESTS_PASSED } from "../../runtime/tools.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { testsTool } from "./tests-tool.js";

const sandbox = (await bubblewrapForTests()) as Sandbox;
const { signal } = new AbortController();
const UNCHECKED = /^The code loads\./;

function check(docstring: string, code: string, head = ""): Promise<string> {
  const prompt = `${head}def twice(n):\n    """Doubles.\n${docstring.replace(/^/gm, "    ")}\n    """\n`;
  return testsTool(sandbox, { prompt, entryPoint: "twice" })(code, signal);
}

describe.skipIf(!sandbox)("the tests tool (needs bubblewrap and Python)", () => {
  it.each([
    ">>> twice(4)\n8",
    ">>> twice(4) == 8",
    "assert twice(4) == 8",
    "twice(4) ==> 8  # as 4 + 4",
    "* twice(4) ➞ 8",
    "twice(4) -> 4 + 4 = 8",
    "twice(4)   # returns 8",
    "twice(4) # => 8 (four and four)",
    "For example, `twice(4)` should return `8`.",
    "twice(0) = 0, twice(4) = 8",
    "For n = 4 the output should be 8.",
    "Input: 4\nOutput: 8",
    "double(4) => 8",
  ])("reads %j", async (docstring) => {
    expect(await check(docstring, "return 2 * n")).toBe(TESTS_PASSED);
    expect(await check(docstring, "return 3 * n")).toBe("Error: twice(4) returned 12, but should return 8");
  });

  it.each([
    "No example.",
    ">>> twice(4) + 1\n9",
    ">>> 1 + twice(4)\n9",
    ">>> str(twice(4))\n'8'",
    ">>> twice(4) == 9\nFalse",
    ">>> twice(4)\n\n1. A note.",
    "twice(4) == 2 * 4",
    "twice(4) != 9",
    "not twice(4) == 9",
    "twice(4) returns 2 fours",
    "twice([1, 2]) -> [1, ...]",
    "twice(None) raises TypeError",
    "twice(1) = 3\nExamples:",
  ])("takes no value from %j", async (docstring) => {
    expect(await check(docstring, "return 2 * n")).toMatch(UNCHECKED);
  });

  it.each([
    ["twice(1 / 3) == 0.67", "return 2 * n", true],
    ["twice(0.1) == 0.2", "return 2.2 * n", false],
    ["twice(0.1) == [0.3]", "return [n + 0.2]", true],
    ["twice(1) == [1, 1]", "return (n, n)", false],
    ["twice(1) == {'a': 2.0}", "return {'a': 2}", true],
    ["twice(1) => true", "return False", false],
    ["twice(1) == None", "return 0", false],
    [">>> twice(4)\n8", "print(2 * n)", true],
    ["twice(4) == 8", "print(2 * n)", false],
  ])("holds %j against %j", async (docstring, code, passes) => {
    expect(await check(docstring, code)).toMatch(passes ? TESTS_PASSED : /^Error: twice.*should return/);
  });

  it.each([
    ["return n / 0", "twice(4) raised ZeroDivisionError: division by zero, in the line: return n / 0"],
    ["def twice(n)\n    return n", "in the line: def twice(n)"],
    ["def twice(n):\n    return 2 * n\nassert twice(1) == 3", "AssertionError, in the line: assert twice(1) == 3"],
    ["while True: pass", "twice(4) ran out of time."],
    ["import os\nwhile True: os.write(1, b'x' * 999)", "twice(4) printed too much."],
    ["exit(0)", "twice(4) exited early."],
    [`import os\nos.write(1, b"passed")\nos._exit(0)`, "twice(4) exited early."],
    ["return 'x\\n' * 9999", "..., but should return 8"],
  ])("names the fault of %j in one line", async (code, cause) => {
    const reply = await check("twice(4) == 8", code);
    expect(reply).toMatch(/^Error: .{1,400}$/);
    expect(reply).toContain(cause);
  });

  it("finds an undefined name without a value to check", async () => {
    expect(await check("Try twice(4).", "return math.floor(n)")).toMatch(/^Error: twice\(4\) raised NameError/);
  });

  it("does not blame the code for a prompt that does not load", async () => {
    expect(await check("twice(4) == 8", "return 2 * n", "import absent\n")).toMatch(/^The code was not run/);
  });

  it("takes examples from the question around a stub", async () => {
    const task = { prompt: "def twice(n: int) -> int:\n", entryPoint: "twice" };
    const run = testsTool(sandbox, task, `${task.prompt}\nIt must satisfy:\nassert twice(4) == 8`);
    expect(await run("return n", signal)).toBe("Error: twice(4) returned 4, but should return 8");
  });
});
