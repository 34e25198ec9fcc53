import { checkFieldRules } from "../answers/schema/check-rules.js";
import { loadDataset } from "../datasets/load.js";
import { QUESTION_READING_OPTIONS } from "../datasets/options.js";
import { answerRows, type BatchOptions, type BatchResult, type RowOutcome } from "../eval/batch/answer-rows.js";
import { isFailure } from "../eval/execute/failures.js";
import { ASK_INPUT_ROWS } from "../eval/option-rows.js";
import { checkOptions, namesIn, type OptionValuesOf } from "../options/row.js";
import { underCascade } from "../session/cascade-settings.js";
import { strategyOf } from "../session/plan.js";
import type { Session } from "../session/session.js";
import { InputError, ThinkfoldError } from "../support/errors.js";
import { whole } from "../support/format.js";
import { pick } from "../support/pick.js";
import { printable } from "../support/printable.js";
import { asFlag } from "../support/suggest.js";
import { checkWritable, isSameFile } from "./output-file.js";
import { print, warn } from "./print.js";
import type { Progress } from "./progress.js";
import { outputFormatOf, renderRows } from "./rows-output.js";
import { isVersion1Output } from "./rows-output-v1.js";

function totalsOf(outcomes: readonly RowOutcome[]): Record<"rows" | "noAnswer" | "failed" | "generatedTokens", number> {
  const answered = outcomes.flatMap((outcome) => (isFailure(outcome) ? [] : outcome));
  return {
    rows: outcomes.length,
    noAnswer: answered.filter(({ answer }) => answer === null).length,
    failed: outcomes.length - answered.length,
    generatedTokens: answered.reduce((sum, { tokens }) => sum + tokens, 0),
  };
}

type RowsOptions = Omit<BatchOptions, "render" | "isVersion1Output"> &
  OptionValuesOf<typeof ASK_INPUT_ROWS> & { input: string; json: boolean | undefined };

export async function askRows(options: RowsOptions, session: Session, progress: Progress): Promise<void> {
  const { input, out, json, schema } = options;
  const tuned = underCascade(session);
  const reading = {
    ...pick({ ...options, ...pick(tuned, ["answerType", "choices"]) }, QUESTION_READING_OPTIONS),
    // The rows are read as those that a cascade was tuned on were.
    ...(tuned.asIs && !schema && { asRequests: true, system: tuned.system }),
  };
  checkOptions(ASK_INPUT_ROWS, pick(options, namesIn(ASK_INPUT_ROWS)), asFlag);
  // Refused now, and not once for each row.
  const cascade = strategyOf({ type: "text" }, session).policy?.cascade;
  checkFieldRules(session.fields, { json: session.schema?.json });
  const format = outputFormatOf(out);
  if (!format) throw new InputError("bad-option", "--out must end in .csv, .jsonl or .json.");
  await checkWritable(out, "--out");
  // The output has none of the input's title lines, delimiter or encoding.
  if (await isSameFile(input, out)) throw new InputError("bad-option", "--out is the input itself. Name another file.");

  const watch = { signal: session.signal, onEvent: progress.onEvent };
  let batch: BatchResult;
  try {
    const dataset = await loadDataset(input, { ...reading, ...watch, withoutAnswers: true });
    warn(dataset.warnings);
    const { questions: rows, columnNames: columns = Object.keys(rows[0]?.columns ?? {}) } = dataset;
    const output = { format, rows, columns, isTyped: schema !== undefined, cascade };
    batch = await answerRows(
      dataset,
      {
        ...{ ...options, ...watch },
        render: (outcomes) => renderRows(output, outcomes),
        isVersion1Output: (text, answerOf) => isVersion1Output(output, text, answerOf),
      },
      session,
    );
  } finally {
    progress.clear();
  }
  warn(batch.warnings);
  const totals = totalsOf(batch.outcomes);
  const summary = `Wrote ${whole(totals.rows)} rows to ${out}: ${totals.noAnswer} with no answer, ${whole(totals.generatedTokens)} tokens generated.`;
  print(json, { out, ...totals }, () => printable(summary));
  if (totals.failed > 0) {
    throw new ThinkfoldError(
      "engine-failed",
      `${totals.failed} rows failed; the error column says why. Run this again to retry them.`,
    );
  }
}
