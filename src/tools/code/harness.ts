import { randomUUID } from "node:crypto";
import type { Execution, Sandbox } from "../sandbox/sandbox.js";
import type { CodeTask } from "./task.js";

/** HumanEval's limit. */
const MAX_SECONDS = 3;

/** Python that joins a prompt and a reply's code into a module. */
const PRELUDE = String.raw`
import ast, io, os, random, re, sys, textwrap, types

def compiles(source):
    try:
        return compile(source, "<solution>", "exec")
    except (SyntaxError, ValueError):
        return None

# A prompt that stops at the signature needs a body to be valid.
STUB = PROMPT if compiles(PROMPT) else PROMPT.rstrip() + "\n    pass\n"

def declared_function():
    functions = [node for node in ast.parse(STUB).body if isinstance(node, ast.FunctionDef)]
    return {function.name: function for function in functions}.get(ENTRY_POINT)

def solution_source(code):
    """Code to run after the prompt: the code itself when it defines the function, else the prompt with it as a body."""
    for whole in (code, textwrap.dedent(code)):
        compiled = compiles(whole)
        if compiled and ENTRY_POINT in compiled.co_names:
            return whole
    head = PROMPT.rstrip() + "\n"
    if re.match(r"(?:[ \t]*(?:#.*)?\n)*[ \t]+[^\s#]", code) and compiles(head + code):
        return head + code
    margin = re.match(r"\s*", STUB.split("\n")[declared_function().body[0].lineno - 1]).group()
    return head + textwrap.indent(textwrap.dedent(code), margin)

class Discard(io.TextIOBase):
    def write(self, text):
        return len(text)

def load(code):
    """The solution, and the names that the prompt alone defines. The module's name keeps a main block from running."""
    sys.stdout = sys.stderr = Discard()
    random.seed(0)
    names = vars(sys.modules.setdefault("solution", types.ModuleType("solution")))
    exec(STUB, names)
    given = dict(names)
    exec(compile(solution_source(code), "<solution>", "exec"), names)
    return names, given

def report(text):
    with open(1, "wb", closefd=False) as output:
        output.write((MARKER + text).encode("utf-8", "backslashreplace"))
    os._exit(0)
`;

/** A JSON string is also a Python string. */
export function pythonConstants(values: Record<string, string>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name} = ${JSON.stringify(value)}`)
    .join("\n");
}

/**
 * Runs `script` after the prelude, with `values` as its constants. `reported` is the text that it passed to `report`,
 * or null when it never got that far, whatever its exit status: code cannot pass by exiting early.
 */
export async function runHarness(
  sandbox: Sandbox,
  task: CodeTask,
  script: string,
  values: Record<string, string>,
  signal?: AbortSignal,
): Promise<Execution & { reported: string | null }> {
  const marker = randomUUID();
  const constants = pythonConstants({ ...values, PROMPT: task.prompt, ENTRY_POINT: task.entryPoint, MARKER: marker });
  const execution = await sandbox.runPython([constants, PRELUDE, script].join("\n"), { seconds: MAX_SECONDS, signal });
  return { ...execution, reported: execution.status === "ok" ? (execution.stdout.split(marker)[1] ?? null) : null };
}
