import type { FieldRules } from "../answers/schema/field-rules.js";
import { loadDataset } from "../datasets/load.js";
import { answerRows, type BatchResult, type RowOutcome } from "../eval/batch/answer-rows.js";
import { Corrections } from "../eval/execute/corrections.js";
import { isFailure } from "../eval/execute/failures.js";
import { spendingFor } from "../eval/execute/model-under-test.js";
import { checkEvaluateOptions, DEFAULTS } from "../eval/options.js";
import type { JsonSchema } from "../runtime/prompt.js";
import { bareNames, type NamedModel } from "../session/named-model.js";
import type { CorrectionOptions } from "../session/options.js";
import { plan } from "../session/plan.js";
import { loadedPolicy } from "../session/policy-file.js";
import { InputError, ThinkfoldError } from "../support/errors.js";
import { whole } from "../support/format.js";
import { pick } from "../support/pick.js";
import { printable } from "../support/printable.js";
import { asFlag } from "../support/suggest.js";
import type { ModelSource } from "../verifiers/model-source.js";
import type { AskFlags } from "./ask.js";
import { checkWritable, isSameFile } from "./output-file.js";
import { Progress } from "./progress.js";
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

function warn(warnings: readonly string[]): void {
  for (const warning of warnings) process.stderr.write(`Warning: ${printable(warning)}\n`);
}

export async function askRows(
  flags: Omit<AskFlags, "schema" | "fields" | "critic" | "prompts"> &
    CorrectionOptions & { input: string; out: string; schema: JsonSchema | undefined; fields?: FieldRules | undefined },
  model: NamedModel,
  models: ModelSource,
  signal: AbortSignal,
): Promise<void> {
  const { input, out, json, schema, strategy, seed = DEFAULTS.seed } = flags;
  const policy = loadedPolicy(flags.policy);
  const reading = pick(flags, ["questionColumn", "idColumn", "template", "answerType", "choices", "encoding"]);
  checkEvaluateOptions({ ...reading, concurrency: flags.concurrency }, asFlag);
  plan("?", { strategy, policy, schema, fields: flags.fields, verifier: flags.verifier });
  const { verifier, sharedBudget } = await spendingFor(flags, models);
  const corrections = await Corrections.open(flags, bareNames({}));
  const format = outputFormatOf(out);
  if (!format) throw new InputError("bad-option", "--out must end in .csv, .jsonl or .json.");
  await checkWritable(out, "--out");
  // The output has none of the input's title lines, delimiter or encoding.
  if (await isSameFile(input, out)) throw new InputError("bad-option", "--out is the input itself. Name another file.");

  const progress = new Progress();
  const watch = { signal, onEvent: progress.onEvent };
  let batch: BatchResult;
  try {
    const dataset = await loadDataset(input, { ...reading, ...watch, withoutAnswers: true });
    warn(dataset.warnings);
    const { questions: rows, columnNames: columns = Object.keys(rows[0]?.columns ?? {}) } = dataset;
    const output = { format, rows, columns, isTyped: schema !== undefined };
    batch = await answerRows(dataset, {
      ...{ ...flags, ...watch, policy, verifier, sharedBudget, corrections, model, seed },
      render: (outcomes) => renderRows(output, outcomes),
      isVersion1Output: (text, answerOf) => isVersion1Output(output, text, answerOf),
    });
  } finally {
    progress.clear();
  }
  warn(batch.warnings);
  const totals = totalsOf(batch.outcomes);
  const summary = `Wrote ${whole(totals.rows)} rows to ${out}: ${totals.noAnswer} with no answer, ${whole(totals.generatedTokens)} tokens generated.`;
  process.stdout.write(`${printable(json ? JSON.stringify({ out, ...totals }) : summary)}\n`);
  if (totals.failed > 0) {
    throw new ThinkfoldError(
      "engine-failed",
      `${totals.failed} rows failed; the error column says why. Run this again to retry them.`,
    );
  }
}
