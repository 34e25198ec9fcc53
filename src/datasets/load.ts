import { stat } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { ANSWER_TYPES } from "../answers/answer-type.js";
import { InputError } from "../support/errors.js";
import { quote, suggestion } from "../support/suggest.js";
import { readTable, tableOfRows } from "../tables/read-table.js";
import type { Table } from "../tables/table.js";
import { BENCHMARKS, type Benchmark, findBenchmark } from "./benchmarks/catalogue.js";
import { DEMO_ROWS } from "./benchmarks/demo.js";
import type { BenchmarkLayout } from "./benchmarks/layout.js";
import { recogniseLayout } from "./benchmarks/recognise.js";
import type { Dataset } from "./dataset.js";
import type { DatasetOptions } from "./options.js";
import { type BuildOptions, buildDataset } from "./questions/build.js";
import { headerHints } from "./questions/header-hints.js";
import { IdRegistry } from "./questions/ids.js";

export type { DatasetOptions } from "./options.js";

const EXTENSIONS = /(?:\.(?:csv|tsv|tab|txt|jsonl?|ndjson|parquet|pq|gz))+$|(?<=.)\.[a-z]+(?:\.gz)?$/i;
const DEMO_LAYOUT: BenchmarkLayout = {
  columns: ["question"],
  answerColumn: "answer",
  type: "number",
  scorer: "numeric",
};

/** Reads questions from a file, rows from code, a benchmark's name or `demo`. An existing file wins over a name. */
export async function loadDataset(
  source: string | readonly Record<string, unknown>[],
  options: DatasetOptions = {},
): Promise<Dataset> {
  checkOptions(options);
  options.signal?.throwIfAborted();
  if (Array.isArray(source)) return fromTable("rows", tableOfRows(source, "The data"), options);
  if (typeof source !== "string") {
    throw new InputError("bad-option", "The data must be a file's path, a benchmark's name or an array of rows.");
  }

  const found = await stat(source).catch(() => undefined);
  if (found === undefined || found.isDirectory()) {
    if (source.toLowerCase() === "demo") return loadDemo(options);
    const benchmark = findBenchmark(source);
    if (benchmark) return loadBenchmark(benchmark, options);
    if (found === undefined && !/[./\\]/.test(source)) {
      const hint = suggestion(source, [...BENCHMARKS.map(({ name }) => name), "demo"]);
      throw new InputError("bad-file", `There is no file or benchmark named ${quote(source)}. ${hint}`);
    }
  }
  const name =
    basename(source)
      .replace(/\.xls[xm]#/i, "-")
      .replace(EXTENSIONS, "") || basename(source);
  const { encoding, withoutAnswers } = options;
  const table = await readTable(source, { ...headerHints(options), encoding, verbatim: withoutAnswers });
  return fromTable(name, table, { ...options, folder: dirname(source) });
}

function checkOptions({ answerType, choices }: DatasetOptions): void {
  if (answerType !== undefined && !ANSWER_TYPES.includes(answerType)) {
    const hint = suggestion(String(answerType), ANSWER_TYPES);
    throw new InputError("bad-option", `There is no answer type ${quote(String(answerType))}. ${hint}`);
  }
  if (choices && answerType !== undefined && answerType !== "choice") {
    throw new InputError("bad-option", `--choices needs the answer type choice, not ${answerType}. Drop one.`);
  }
}

function fromTable(name: string, table: Table, options: BuildOptions): Dataset {
  return buildDataset(name, table, recogniseLayout(table, name, options), options);
}

/** Column options are meant for the user's own files, which may stand beside a name in one command. */
function withoutColumns(options: DatasetOptions): DatasetOptions {
  return {
    ...options,
    questionColumn: undefined,
    answerColumn: undefined,
    idColumn: undefined,
    imageColumn: undefined,
  };
}

function loadDemo(options: DatasetOptions): Dataset {
  return buildDataset("demo", tableOfRows(DEMO_ROWS, "demo"), DEMO_LAYOUT, withoutColumns(options));
}

async function loadBenchmark(benchmark: Benchmark, options: DatasetOptions): Promise<Dataset> {
  const { withBenchmarkFiles } = await import("./benchmarks/download.js");
  const { name, layout } = benchmark;
  const join = (tables: readonly Table[], settings: DatasetOptions): Dataset => {
    const ids = new IdRegistry();
    const parts = tables.map((table) => buildDataset(name, table, layout, settings, ids));
    const questions = parts.flatMap((part) => part.questions);
    const changed = `${name}: The source has ${questions.length} questions where ${benchmark.questions} were expected, so results may not compare with published ones.`;
    const warnings = questions.length === benchmark.questions ? [] : [changed];
    return { name, questions, columnNames: parts[0]?.columnNames, scorer: layout.scorer, warnings };
  };
  const tables = await withBenchmarkFiles(benchmark, options, async (files) => {
    const reading = { ...headerHints({}), verbatim: options.withoutAnswers };
    const read = await Promise.all(files.map((file) => readTable(file, reading, name)));
    // Checked without the user's options, so that a slip in a template does not throw a good download away.
    join(read, {});
    return read;
  });
  return join(tables, withoutColumns(options));
}
