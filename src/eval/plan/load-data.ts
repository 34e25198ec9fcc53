import { readSchema } from "../../answers/schema/read.js";
import type { Dataset } from "../../datasets/dataset.js";
import { loadDataset } from "../../datasets/load.js";
import { type DatasetOptions, QUESTION_READING_OPTIONS } from "../../datasets/options.js";
import { isSentAsIs } from "../../datasets/posed.js";
import { settingWarnings } from "../../datasets/questions/request-settings.js";
import { policyOf } from "../../session/policy-file.js";
import { badOption, InputError } from "../../support/errors.js";
import { pick } from "../../support/pick.js";
import { quote } from "../../support/suggest.js";
import { EVAL_DEFAULTS, type EvaluateOptions, type EvaluationEvent } from "../option-rows.js";
import { type EvalDataset, wholeOf } from "./match.js";
import { namesApart } from "./names.js";
import { parseShard, subsetOf } from "./subset.js";

/** A file's path, a benchmark's name, or rows with a question and an answer each. */
export type DataSource = string | readonly Record<string, unknown>[];

function sourcesOf(data: DataSource | readonly DataSource[]): readonly DataSource[] {
  if (!Array.isArray(data)) return [data as DataSource];
  if (data.length === 0)
    throw new InputError("bad-option", "There is no data. Give a file, a benchmark's name or some rows.");
  return data.every((source) => typeof source === "string" || Array.isArray(source)) ? data : [data as DataSource];
}

/** A run's schema would take the place of what such a request asks for. */
function checkTakesSchema({ name, questions }: Dataset): void {
  const own = questions.find((one) => isSentAsIs(one) || one.request?.answerType || one.request?.choices);
  if (!own) return;
  const problem = `Question ${quote(own.id)} of ${name} has tools, a response format or an answer type of its own`;
  throw badOption("schema", `${problem}, which a schema would replace. Drop the schema.`);
}

/** Requests are read with or without gold answers, and only a reference can stand in for those. */
function checkGraded({ name, questions }: Dataset): void {
  const bare = questions.find(({ answer }) => answer === "");
  if (bare)
    throw badOption("match", `Question ${quote(bare.id)} of ${name} has no gold answer. Add it, or give --match.`);
}

/** The datasets, each with only this run's questions. */
export async function loadData(
  data: DataSource | readonly DataSource[],
  options: EvaluateOptions,
): Promise<EvalDataset[]> {
  const { seed = EVAL_DEFAULTS.seed, limit, onEvent } = options;
  const shard = options.shard === undefined ? undefined : parseShard(options.shard);
  const reading: DatasetOptions = {
    ...pick(options, [...QUESTION_READING_OPTIONS, "answerColumn", "goldLists", "system", "signal"]),
    // Under a cascade, the rows are read as those that it was tuned on were.
    asRequests: options.match !== undefined || policyOf(options.policy)?.cascade?.settings?.asIs === true,
  };
  if (options.schema !== undefined) {
    reading.answerType = "json";
    // A list cannot be the record that is asked for.
    if (readSchema(options.schema).json.type === "object") reading.goldLists ??= "any";
  }
  const sources = [...new Set(sourcesOf(data))];
  const datasets: Dataset[] = [];
  for (const source of sources) {
    datasets.push(await loadDataset(source, { ...reading, onEvent: (event) => onEvent?.(event as EvaluationEvent) }));
  }
  if (options.schema !== undefined) datasets.forEach(checkTakesSchema);
  if (options.match === undefined && reading.asRequests) datasets.forEach(checkGraded);
  const paths = sources.map((source) => (typeof source === "string" && /[./\\]/.test(source) ? source : undefined));
  const names = namesApart(
    datasets.map(({ name }) => name),
    paths,
  );
  return datasets.map((dataset, index) => ({
    ...dataset,
    name: names[index] as string,
    questions: subsetOf(dataset.questions, { seed, limit, shard }),
    whole: wholeOf(dataset),
    warnings: [...dataset.warnings, ...settingWarnings(dataset, options)],
  }));
}
