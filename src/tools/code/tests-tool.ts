import { type RunTool, TESTS_PASSED } from "../../runtime/tools.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { FIND_EXAMPLES } from "./examples.js";
import { EXPECTED_VALUES } from "./expected-values.js";
import { EXIT_DESCRIPTIONS, EXPLAIN, failure } from "./failure.js";
import { runHarness } from "./harness.js";
import type { CodeTask } from "./task.js";

const VERDICTS: ReadonlyMap<string, string> = new Map([
  ["passed", TESTS_PASSED],
  ["unchecked", "The code loads. The question shows no example with a result to check it against."],
  ["bad-stub", "The code was not run, because the question's own code does not load."],
]);

/** Each call is named on standard error before it is made, so that a timeout can name it. */
const CHECK_EXAMPLES = String.raw`
def brief(text):
    return text if len(text) <= 110 else text[:107] + "..."

def check(function, example):
    call = brief(ENTRY_POINT + arguments_text(example.positional, example.keywords))
    os.write(2, ("\ncalling " + call).encode("utf-8", "backslashreplace"))
    values = expected(example)
    sys.stdout = printed = Discard() if not values else Beginning()
    try:
        got = function(*example.positional, **example.keywords)
        # A doctest shows what a function prints just as it shows what it returns.
        prints = values and got is None and ">>>" in (example.before or "") and printed.text.strip() == repr(values[0])
        if values and not prints and not agrees(got, values[0]):
            report(f"{call} returned {brief(repr(got))}, but should return {brief(repr(values[0]))}")
    except Exception as error:
        # Without a value, the example may be one of bad input.
        if values or isinstance(error, NameError):
            report(call + " raised " + explain(error, solution_source(CODE), "<solution>"))
    return bool(values)

class Beginning(Discard):
    text = ""

    def write(self, text):
        self.text = (self.text + text)[:2000]
        return len(text)

try:
    sys.stdout = Discard()
    exec(STUB, vars(sys.modules.setdefault("solution", types.ModuleType("solution"))))
    found = examples(QUESTION)
except Exception:
    report("bad-stub")
if declared_function() is None:
    report("bad-stub")
try:
    function = load(CODE)[0][ENTRY_POINT]
except Exception as error:
    if isinstance(error, SyntaxError) and re.search(r"(?m)^def " + ENTRY_POINT, CODE):
        try:
            compile(CODE, "<solution>", "exec")
        except SyntaxError as own:
            report(explain(own, CODE, "<solution>"))
    report(explain(error, solution_source(CODE), "<solution>"))
report("passed" if any([check(function, example) for example in found]) else "unchecked")
`;

/** Runs code on the examples in the task's docstring, or on those anywhere in `question`. It has no hidden tests. */
export function testsTool(sandbox: Sandbox, task: CodeTask, question = ""): RunTool {
  const script = FIND_EXAMPLES + EXPECTED_VALUES + EXPLAIN + CHECK_EXAMPLES;
  return async (code, signal) => {
    const values = { CODE: code, QUESTION: question };
    const { reported, status, stderr } = await runHarness(sandbox, task, script, values, signal);
    if (reported !== null) return VERDICTS.get(reported) ?? failure(reported);
    const call = [...stderr.matchAll(/^calling (.+)/gm)].at(-1)?.[1];
    return failure(`${call ?? "The code"} ${EXIT_DESCRIPTIONS[status]}.`);
  };
}
