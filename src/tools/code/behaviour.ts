import { shortHash } from "../../support/hash.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { FIND_EXAMPLES } from "./examples.js";
import { runHarness } from "./harness.js";
import { NORMAL_FORM } from "./normal-form.js";
import type { CodeTask } from "./task.js";

const OBSERVE = `
def describe(value):
    """The same text for values that are equal in Python, or that differ only by rounding error."""
    if isinstance(value, float):
        if not value.is_integer():
            value = float(f"{value:.9g}")
        return describe(int(value)) if value.is_integer() else repr(value)
    if isinstance(value, int):
        return hex(value)
    if isinstance(value, dict):
        return "dict(" + ",".join(sorted(map(describe, value.items()))) + ")"
    if isinstance(value, (set, frozenset)):
        return "set(" + ",".join(sorted(map(describe, value))) + ")"
    if isinstance(value, (list, tuple)):
        return ("list(" if isinstance(value, list) else "tuple(") + ",".join(map(describe, value)) + ")"
    return repr(value)

inputs = example_inputs()
names, _ = load(CODE)
if not inputs:
    report("code:" + normal_form(CODE))
results = [describe(names[ENTRY_POINT](*positional, **keywords)) for positional, keywords in inputs]
# Unfinished functions all return None, which is no sign of agreement.
if set(results) != {"None"}:
    report("returns:" + repr(results))
`;

/**
 * A key that programs share when they return the same values on the prompt's visible examples (`returns:`), or, where
 * it shows none, when they are the same code in all but form (`code:`). A program that crashes, runs out of time or
 * returns nothing has no key, and so no vote.
 */
export async function behaviourKey(
  sandbox: Sandbox,
  task: CodeTask,
  code: string,
  signal?: AbortSignal,
): Promise<string | null> {
  const script = FIND_EXAMPLES + NORMAL_FORM + OBSERVE;
  const { reported: seen } = await runHarness(sandbox, task, script, { CODE: code }, signal);
  if (seen === null) return null;
  return `${seen.split(":", 1)[0]}:${shortHash(seen, 32)}`;
}
