import { checkOptions, namesIn } from "../options/row.js";
import { toolsFor } from "../session/correction-tools.js";
import { execute } from "../session/execute.js";
import { type LoadedOpenModel, loadNamed } from "../session/models.js";
import { plan } from "../session/plan.js";
import { policyOf } from "../session/policy-file.js";
import { openSession } from "../session/session.js";
import { withValue } from "../session/solve.js";
import { writeAtomically } from "../storage/write-atomically.js";
import { referenceModelOf } from "../strategies/cascade/stages.js";
import { badOption } from "../support/errors.js";
import { omit, pick } from "../support/pick.js";
import { asFlag } from "../support/suggest.js";
import { ASK_ROWS, INPUT_ROWS, QUESTION_ROWS } from "./command-rows.js";
import { chosenModel } from "./config.js";
import { checkWritable } from "./output-file.js";
import { note, print } from "./print.js";
import { Progress } from "./progress.js";
import { type FlagsOf, readFlags } from "./read-flags.js";
import { imagePart, readQuestion } from "./read-question.js";
import { refuseAny } from "./refuse-flags.js";
import { showResult } from "./show-result.js";

export type AskFlags = FlagsOf<typeof ASK_ROWS & typeof QUESTION_ROWS & typeof INPUT_ROWS> & {
  model?: string;
  strategy?: string;
};

/** Between double quotes a shell turns "at $3 each" into "at  each". */
const LOST_TO_SHELL = /[a-z] {2}[a-z]/;
const SHELL_WARNING =
  "The question has a gap where the shell may have removed something like $3. Put it in single quotes.";

export async function ask(typed: string | undefined, flags: AskFlags, interruptible: () => AbortSignal): Promise<void> {
  const { json, explain, html, image, input, out } = flags;
  const { options: all, names } = await readFlags(flags);
  const given = omit(all, [...namesIn(QUESTION_ROWS), ...namesIn(INPUT_ROWS)]);
  checkOptions(ASK_ROWS, given, asFlag);
  const named = chosenModel(names, flags.model ?? referenceModelOf(policyOf(flags.policy)?.cascade), flags);
  const progress = new Progress();
  // For a file, as in eval, --prices is for a model that has none of its own.
  const model = input === undefined ? { ...named, prices: flags.prices ?? named.prices } : named;
  const session = openSession({ ...given, model, onEvent: progress.onEvent }, asFlag, names);
  if (input !== undefined) {
    refuseAny({ image }, "does not go with --input. Name a column with --image-column");
    refuseAny({ question: typed, explain, html }, "does not go with --input. Drop one");
    if (out === undefined) throw badOption("out", "--input needs --out, the file for the answers.");
    return (await import("./ask-rows.js")).askRows(
      { ...all, json, model, input, out },
      { ...session, signal: interruptible() },
      progress,
    );
  }
  refuseAny(pick(flags, namesIn(INPUT_ROWS)), "is for a file of questions. Add --input FILE");

  const images = image?.map(imagePart) ?? [];
  const text = typed ?? (await readQuestion(flags.encoding));
  const planned = plan([{ role: "user", content: [{ type: "text", text }, ...images] }], session);
  if (planned.strategy.stages) refuseAny({ explain, html }, "is for one model. Give a stage's --model and --strategy");
  if (html !== undefined) await checkWritable(html, "--html");

  const signal = interruptible();
  let generator: LoadedOpenModel | undefined;
  try {
    // Opened before the model, so that a fault never waits for a download.
    await session.verifier?.({ ...session, signal });
    await toolsFor(planned);
    // A cascade loads only the models that it reaches.
    if (!planned.strategy.stages) generator = await loadNamed(model, { ...session, signal });
    const ready = { ...planned, session: { ...planned.session, signal, generator: generator ?? session.generator } };
    const { result, table, page } =
      explain || html !== undefined
        ? await (await import("./explain.js")).explain(ready, html !== undefined)
        : { result: await execute(ready), table: undefined, page: undefined };
    if (typed !== undefined && LOST_TO_SHELL.test(typed)) result.warnings.push(SHELL_WARNING);
    progress.clear();
    print(json, withValue(result, planned), () => showResult(result, table));
    if (html !== undefined && page !== undefined) {
      await writeAtomically(html, page);
      note(`Wrote ${html}`);
    }
  } finally {
    progress.clear();
    await generator?.close();
  }
}
