import type { Sandbox } from "../sandbox/sandbox.js";
import { runHarness } from "./harness.js";
import type { CodeTask } from "./task.js";

const CHECK = `
names, given = load(CODE)
# The tests get names of their own: they keep the prompt's helpers, and their "check" replaces nothing of the code's.
scope = {**names, **given, ENTRY_POINT: names[ENTRY_POINT]}
scope.pop("check", None)
exec(TESTS, scope)
scope["check"](names[ENTRY_POINT])
report("passed")
`;

/**
 * HumanEval's rule: `check`, which `tests` defines, returns from its call on the function within 3 seconds.
 * `code` is a whole function or only its body. It rejects when the sandbox fails.
 */
export async function passesTests(
  sandbox: Sandbox,
  task: CodeTask,
  tests: string,
  code: string,
  signal?: AbortSignal,
): Promise<boolean> {
  return (await runHarness(sandbox, task, CHECK, { CODE: code, TESTS: tests }, signal)).reported === "passed";
}
