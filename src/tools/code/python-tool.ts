import { randomUUID } from "node:crypto";
import type { RunTool } from "../../runtime/tools.js";
import { printableLines } from "../../support/printable.js";
import { lastPart } from "../excerpt.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { EXIT_DESCRIPTIONS, EXPLAIN, failure } from "./failure.js";
import { pythonConstants } from "./harness.js";

const MAX_CHARACTERS = 400;

/** Standard output is the program's own. Its value, or why it failed, follows the marker on standard error. */
const RUN = `
import ast, os, random, sys, textwrap, types

def run(source):
    statements = ast.parse(source, "<code>").body
    last = statements.pop().value if statements and isinstance(statements[-1], ast.Expr) else None
    sys.modules["__main__"] = types.ModuleType("__main__")
    names = vars(sys.modules["__main__"])
    exec(compile(ast.Module(statements, []), "<code>", "exec"), names)
    value = last and eval(compile(ast.Expression(last), "<code>", "eval"), names)
    found = (found for found in (value, names.get("answer"), names.get("result")) if found is not None)
    return next((value for value in found if not callable(value)), "")

def tell(text):
    os.write(2, (MARKER + text).encode("utf-8", "backslashreplace"))

random.seed(0)
source = textwrap.dedent(CODE)
try:
    value = run(source)
except Exception as error:
    tell(explain(error, source, "<code>"))
    sys.exit(1)
try:
    tell(str(value)[-2000:])
except Exception:
    pass
`;

/** Runs a program and replies with the end of what it printed, or else with its last value. */
export function pythonTool(sandbox: Sandbox): RunTool {
  return async (code, signal) => {
    const marker = randomUUID();
    const program = [pythonConstants({ CODE: code, MARKER: marker }), EXPLAIN, RUN].join("\n");
    const { status, stdout, stderr } = await sandbox.runPython(program, { signal });
    const told = stderr.split(marker)[1] ?? "";
    if (status !== "ok")
      return failure(status === "error" && told !== "" ? told : `The program ${EXIT_DESCRIPTIONS[status]}.`);
    const output = stdout.trim() || told.trim();
    return output === "" ? failure("The program printed nothing.") : lastPart(printableLines(output), MAX_CHARACTERS);
  };
}
