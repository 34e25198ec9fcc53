import { TOOL_ERROR } from "../../runtime/tools.js";
import { firstPart, onOneLine } from "../excerpt.js";
import type { Execution } from "../sandbox/sandbox.js";

const MAX_CHARACTERS = 400;

/** Python that defines `explain(error)`. It quotes a line and not its number, which a model cannot count to. */
export const EXPLAIN = String.raw`
def explain(error, source, filename):
    name = type(error).__name__
    if isinstance(error, SyntaxError):
        message, number = error.msg, error.lineno if error.filename == filename else None
    else:
        message, number, trace = str(error), None, error.__traceback__
        while trace:
            if trace.tb_frame.f_code.co_filename == filename:
                number = trace.tb_lineno
            trace = trace.tb_next
    if isinstance(error, ModuleNotFoundError):
        message += " (only the standard library is installed)"
    line = "".join(source.split("\n")[number - 1:number]).strip() if number else ""
    return name + (": " + message[:160] if message else "") + (", in the line: " + line[:100] if line else "")
`;

export function failure(cause: string): string {
  return TOOL_ERROR + firstPart(onOneLine(cause), MAX_CHARACTERS);
}

/** How to describe a program that ended without reporting a result. */
export const EXIT_DESCRIPTIONS: Readonly<Record<Execution["status"], string>> = {
  ok: "exited early",
  error: "crashed or exited early",
  timeout: "ran out of time",
  "too-much-output": "printed too much",
};
