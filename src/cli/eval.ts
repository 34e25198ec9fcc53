/** The commands `eval`, `replay` and `report`. */

import { join } from "node:path";
import type { Dataset } from "../datasets/dataset.js";
import type { EVAL_ROWS, EvaluateOptions, REPLAY_ROWS, ReplayOptions } from "../eval/option-rows.js";
import { checkEvaluateOptions, checkReplayOptions, withPolicySettings } from "../eval/options.js";
import { loadData } from "../eval/plan/load-data.js";
import { type WorstBill, worstBill } from "../eval/plan/worst-bill.js";
import { withTrueAccuracy } from "../eval/results/agreement.js";
import type { Summary } from "../eval/results/summary.js";
import { matchFor, runEvaluation, sweepFor } from "../eval/run-evaluation.js";
import { runReplay } from "../eval/run-replay.js";
import { readReport } from "../eval/store/stored-report.js";
import { reportInto } from "../evaluate.js";
import type { OptionValuesOf } from "../options/row.js";
import { comparisonsOf } from "../report/annotation/comparisons.js";
import { sortFolders } from "../report/annotation/read.js";
import { headingOf, paragraphsOf } from "../report/annotation/wording.js";
import { policyOf } from "../session/policy-file.js";
import { referenceModelOf } from "../strategies/cascade/stages.js";
import { InputError, ThinkfoldError } from "../support/errors.js";
import { whole } from "../support/format.js";
import { omit, pick } from "../support/pick.js";
import { printable } from "../support/printable.js";
import { asFlag } from "../support/suggest.js";
import type { Curves } from "../training/curves.js";
import type { DRY_RUN_ROWS, REPORT_ROWS } from "./command-rows.js";
import { chosenModel, readConfig, withNamedJudge } from "./config.js";
import { columns, shorten } from "./format.js";
import { checkWritable, folderName } from "./output-file.js";
import { note, print, warn } from "./print.js";
import { Progress } from "./progress.js";
import { type FlagsOf, readFlags } from "./read-flags.js";
import { showBill, showSummary } from "./show-summary.js";

type EvalFlags = FlagsOf<Omit<typeof EVAL_ROWS, "models" | "references"> & typeof DRY_RUN_ROWS> & {
  models?: string[];
  references?: string[];
};
type ReplayFlags = FlagsOf<typeof REPLAY_ROWS>;
export type ReportFlags = OptionValuesOf<typeof REPORT_ROWS>;

const PREVIEW_ROWS = 10;

function printSummary(summary: Summary, report: string | null, json: boolean | undefined): void {
  print(json, { ...withTrueAccuracy(summary), report }, () =>
    showSummary(summary, process.stdout.columns || undefined),
  );
  if (report !== null)
    (json ? process.stderr : process.stdout).write(`${json ? "" : "\n"}Report: ${printable(report)}\n`);
}

function preview({ name, questions, scorer, warnings }: Dataset): string {
  const rows = questions
    .slice(0, PREVIEW_ROWS)
    .map(({ id, question, answer, format }) =>
      [shorten(id, 12), format?.type ?? "guessed", shorten(answer, 16), shorten(question, 60)].map(printable),
    );
  const title = `${name}: ${whole(questions.length)} questions, scored by ${scorer}`;
  const more = questions.length > PREVIEW_ROWS ? "… and more; --json prints them all." : [];
  return [
    printable(title),
    columns([["Id", "Type", "Answer", "Question"], ...rows]),
    more,
    warnings.map((warning) => `Warning: ${printable(warning)}`),
  ]
    .flat()
    .join("\n");
}

function dryRun(datasets: readonly Dataset[], bill: WorstBill, { json, scorer }: EvalFlags): void {
  const questions = datasets.flatMap((dataset) =>
    dataset.questions.map(({ id, question, answer, golds, earlier, images, later, request }) => ({
      id,
      question,
      answer,
      golds,
      earlier,
      images,
      later,
      request,
    })),
  );
  const previews = (): string[] => datasets.map((dataset) => preview({ ...dataset, scorer: scorer ?? dataset.scorer }));
  const warnings = datasets.flatMap((dataset) => dataset.warnings);
  print(json, { questions, warnings, bill }, () => [...previews(), showBill(bill)].join("\n\n"));
}

/** From the data alone, so that the same command finds it again, and so does one with more strategies. */
function usualFolder(datasets: readonly Dataset[], shard: string | undefined): string {
  const name = folderName(datasets.map((dataset) => dataset.name).join("+"));
  return join("thinkfold-runs", shard === undefined ? name : `${name}-shard-${shard.trim().replace("/", "-of-")}`);
}

/** The other rows are printed and kept, but a verifier that never worked must not pass for a success. */
function checkSomeRan({ rows }: Summary, verifier: EvalFlags["verifier"]): void {
  const failed = rows.filter(({ questions, failed }) => questions === 0 && failed > 0);
  const fix = "the warning says why. Run this again to retry them.";
  if (failed.length === rows.length) throw new ThinkfoldError("engine-failed", `Every question failed; ${fix}`);
  const searches = rows.filter(({ family }) => family === "search");
  if (searches.length > 0 && searches.every((row) => failed.includes(row))) {
    throw new ThinkfoldError("verifier-failed", `Every question failed with the verifier ${verifier}; ${fix}`);
  }
}

export async function evalCommand(data: string[], flags: EvalFlags, signal: AbortSignal): Promise<void> {
  const {
    dryRun: isDryRun,
    json,
    models = [referenceModelOf(policyOf(flags.policy)?.cascade)],
    references = [],
  } = flags;
  const { options: read, names } = await readFlags(flags);
  const progress = new Progress();
  const given: EvaluateOptions = {
    ...omit(read, ["dryRun"]),
    models: models.map((name) => chosenModel(names, name, flags)),
    references: references.map(names),
    ...{ scorer: withNamedJudge(flags.scorer, names), signal, onEvent: progress.onEvent },
  };
  checkEvaluateOptions(given, asFlag);
  const options = withPolicySettings(given);
  sweepFor(options, undefined, matchFor(options, names, []));
  try {
    const datasets = await loadData(data, options);
    progress.clear();
    if (isDryRun) return dryRun(datasets, worstBill(datasets, options, names), flags);
    const out = options.out ?? usualFolder(datasets, options.shard);
    warn([...datasets.flatMap(({ warnings }) => warnings), ...(matchFor(options, names, datasets)?.notes ?? [])]);
    note(`Samples are kept in ${out}; the same command resumes.`);
    let report: string | null = null;
    const finish = async (found: Summary): Promise<void> => {
      report = await reportInto(out, found);
    };
    const summary = await runEvaluation(datasets, options, out, finish, names);
    progress.clear();
    printSummary(summary, report, json);
    checkSomeRan(summary, flags.verifier);
  } finally {
    progress.clear();
  }
}

export async function replayCommand(pools: string[], flags: ReplayFlags, signal: AbortSignal): Promise<void> {
  const { config, json, ...rest } = flags;
  const progress = new Progress();
  const names = await readConfig(config, pick(rest, ["encoding"]));
  const scorer = withNamedJudge(rest.scorer, names);
  const options: ReplayOptions = { ...rest, scorer, signal, onEvent: progress.onEvent };
  checkReplayOptions(options, asFlag);
  let report: string | null = null;
  const finish = async (found: Summary): Promise<void> => {
    if (options.out !== undefined) report = await reportInto(options.out, found);
  };
  const summary = await runReplay(pools, options, finish, names).finally(() => progress.clear());
  printSummary(summary, report, json);
}

async function reportTrainings(trainings: readonly Curves[], file: string, json: boolean | undefined): Promise<void> {
  await checkWritable(file, "--out");
  await (await import("../report/write.js")).writeAnnotationReport(trainings, file);
  const findings = comparisonsOf(trainings).flatMap((comparison) => [
    `${comparison.backbone}, ${headingOf(comparison)}`,
    ...paragraphsOf(comparison),
    "",
  ]);
  print(json, { rows: [], trainings, report: file }, () => [...findings, `Report: ${file}`].map(printable).join("\n"));
}

export async function reportCommand(folders: string[], { out, margin, json }: ReportFlags): Promise<void> {
  checkReplayOptions({ margin }, asFlag);
  const file = out ?? (folders.length === 1 ? join(folders[0] as string, "report.html") : "report.html");
  // A slip such as `--out questions.csv` must not overwrite data.
  if (!/\.html?$/i.test(file)) throw new InputError("bad-option", "--out is the report's page. End its name in .html.");
  const { runs, trainings } = await sortFolders(folders);
  if (runs.length === 0) return reportTrainings(trainings, file, json);
  const input = await readReport(runs, { margin });
  await checkWritable(file, "--out");
  await (await import("../report/write.js")).writeReport(input, file, trainings);
  printSummary(input.summary, file, json);
}
