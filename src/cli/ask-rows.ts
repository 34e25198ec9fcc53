import { closeSync, openSync, writeFileSync } from "node:fs";
import { InputError, ThinkfoldError } from "../core/errors.js";
import { whole } from "../core/format.js";
import { pick } from "../core/pick.js";
import { printable } from "../core/printable.js";
import type { JsonSchema } from "../core/prompt.js";
import { asFlag } from "../core/suggest.js";
import { loadDataset } from "../datasets/load.js";
import { type Answered, answerRows, type RowWriter } from "../eval/batch.js";
import { Corrections } from "../eval/corrections.js";
import { isFailure } from "../eval/failures.js";
import { checkEvaluateOptions, DEFAULTS } from "../eval/options.js";
import { cannotWrite } from "../eval/store/journal.js";
import { spendingFor } from "../eval/subject.js";
import { type Cell, csvLine } from "../report/csv.js";
import { bareNames, type NamedModel } from "../solve/named-model.js";
import type { AidOptions } from "../solve/options.js";
import { plan } from "../solve/plan.js";
import { loadedPolicy } from "../solve/policy-file.js";
import type { ModelSource } from "../verifiers/model-source.js";
import type { AskFlags } from "./ask.js";
import { checkWritable } from "./output-file.js";
import { Progress } from "./progress.js";

const ADDED = ["answer", "confidence", "fields", "text", "tokens", "stopReason", "error"] as const;

interface Layout {
  start(names: readonly string[]): string;
  row(names: readonly string[], cells: readonly Cell[], index: number): string;
  end: string;
}

/** Written by hand, since an object would move a name such as 2024 to the front. */
const jsonObject = (names: readonly string[], cells: readonly Cell[]): string =>
  `{${names.map((name, column) => `${JSON.stringify(name)}:${JSON.stringify(cells[column])}`).join(",")}}`;

const LAYOUTS: Record<string, Layout> = {
  csv: { start: csvLine, row: (_, cells) => csvLine(cells), end: "" },
  jsonl: { start: () => "", row: (names, cells) => `${jsonObject(names, cells)}\n`, end: "" },
  json: {
    start: () => "[",
    row: (names, cells, index) => `${index > 0 ? "," : ""}\n${jsonObject(names, cells)}`,
    end: "\n]\n",
  },
};

/** In a JSON file these columns hold values, not the text of them. */
function withValues(layout: Layout, columns: readonly number[]): Layout {
  const parsed = (cell: Cell, column: number): Cell => (columns.includes(column) ? JSON.parse(String(cell)) : cell);
  return { ...layout, row: (names, cells, index) => layout.row(names, cells.map(parsed), index) };
}

interface Totals {
  rows: number;
  noAnswer: number;
  failed: number;
  generatedTokens: number;
}

function openWriter(
  out: string,
  plain: Layout,
  columns: readonly string[],
  isTyped: boolean,
  totals: Totals,
): RowWriter {
  const added = ADDED.filter((name) => isTyped || name !== "fields");
  const valueColumns = (["answer", "fields"] as const).map((name) => columns.length + added.indexOf(name));
  const layout = isTyped && plain !== LAYOUTS.csv ? withValues(plain, valueColumns) : plain;
  const taken = new Set(columns.map((name) => name.toLowerCase()));
  const names = [...columns, ...added.map((name) => (taken.has(name.toLowerCase()) ? `thinkfold_${name}` : name))];
  const guarded = <Value>(work: () => Value): Value => {
    try {
      return work();
    } catch (cause) {
      throw cannotWrite(out, cause);
    }
  };
  const descriptor = guarded(() => openSync(out, "w"));
  const put = (text: string): void => guarded(() => writeFileSync(descriptor, text));
  put(layout.start(names));
  return {
    write(question, outcome) {
      const { fields, ...rest }: Partial<Answered> & { error?: string } = isFailure(outcome)
        ? { error: outcome.failure }
        : outcome;
      const row = { ...rest, fields: JSON.stringify(fields) };
      const cells = [...columns.map((name) => question.columns[name] ?? ""), ...added.map((name) => row[name] ?? null)];
      put(layout.row(names, cells, totals.rows++));
      totals.failed += Number(isFailure(outcome));
      totals.noAnswer += Number(row.answer === null);
      totals.generatedTokens += row.tokens ?? 0;
    },
    close() {
      put(layout.end);
      closeSync(descriptor);
    },
  };
}

function warn(warnings: readonly string[]): void {
  for (const warning of warnings) process.stderr.write(`Warning: ${printable(warning)}\n`);
}

export async function askRows(
  flags: Omit<AskFlags, "schema" | "critic" | "prompts"> &
    AidOptions & { input: string; out: string; schema: JsonSchema | undefined },
  model: NamedModel,
  models: ModelSource,
  signal: AbortSignal,
): Promise<void> {
  const { input, out, json, schema, strategy, seed = DEFAULTS.seed } = flags;
  const policy = loadedPolicy(flags.policy);
  const reading = pick(flags, ["questionColumn", "idColumn", "template", "answerType", "choices"]);
  checkEvaluateOptions({ ...reading, concurrency: flags.concurrency }, asFlag);
  plan("?", { strategy, policy, schema, verifier: flags.verifier });
  const { verifier, sharedPurse } = await spendingFor(flags, models);
  const corrections = await Corrections.open(flags, bareNames({}));
  const layout = LAYOUTS[/\.(csv|jsonl?|ndjson)$/i.exec(out)?.[1]?.toLowerCase().replace("ndjson", "jsonl") ?? ""];
  if (!layout) throw new InputError("bad-option", "--out must end in .csv, .jsonl or .json.");
  await checkWritable(out, "--out");

  const progress = new Progress();
  const totals: Totals = { rows: 0, noAnswer: 0, failed: 0, generatedTokens: 0 };
  try {
    const dataset = await loadDataset(input, { ...reading, withoutAnswers: true, signal, onEvent: progress.onEvent });
    warn(dataset.warnings);
    const columns = dataset.columnNames ?? Object.keys(dataset.questions[0]?.columns ?? {});
    const warnings = await answerRows(
      dataset,
      { ...flags, policy, verifier, sharedPurse, corrections, model, seed, signal, onEvent: progress.onEvent },
      () => openWriter(out, layout, columns, schema !== undefined, totals),
    );
    progress.clear();
    warn(warnings);
  } finally {
    progress.clear();
  }
  const summary = `Wrote ${whole(totals.rows)} rows to ${out}: ${totals.noAnswer} with no answer, ${whole(totals.generatedTokens)} tokens generated.`;
  process.stdout.write(`${printable(json ? JSON.stringify({ out, ...totals }) : summary)}\n`);
  if (totals.failed > 0) {
    throw new ThinkfoldError(
      "engine-failed",
      `${totals.failed} rows failed; the error column says why. Run this again to retry them.`,
    );
  }
}
