/** What the report is made from, read back from run folders. */
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { textAt } from "../../storage/journal.js";
import { asFlag } from "../../support/suggest.js";
import { isFailure } from "../execute/failures.js";
import { DRAFT } from "../plan/sweep.js";
import { summarise } from "../results/summarise.js";
import type { ReportInput, ShownOutcome, ShownQuestion, Summary } from "../results/summary.js";
import { Tabulation } from "../results/tabulation.js";
import { openMarkedSamples } from "./marked-samples.js";
import { checkShards, type MergedCell, mergeRuns, readRun, type StoredRun, unlikeShards } from "./merge.js";
import { type Cell, type Evaluation, type Measurement, measurement } from "./records.js";
import { indexMeasurements, MEASUREMENTS, measurementName } from "./run-folder.js";

type Index = Awaited<ReturnType<typeof indexMeasurements>>;

function* measurementsOf(run: StoredRun, cell: Cell, index: Index): Generator<Measurement> {
  const places = cell.ids.flatMap((id) => index.get(measurementName(cell.key, id)) ?? []);
  if (places.length === 0) return;
  const descriptor = openSync(join(run.path, MEASUREMENTS), "r");
  try {
    for (const place of places) yield measurement.parse(JSON.parse(textAt(descriptor, place)));
  } finally {
    closeSync(descriptor);
  }
}

function outcomesOf({ strategies }: Cell, { outcomes }: Measurement): ShownOutcome[] {
  return strategies.flatMap(({ strategy, shown, oracle }, index): ShownOutcome[] => {
    const outcome = outcomes[index];
    if (!(shown || strategy === DRAFT) || !outcome) return [];
    if (!isFailure(outcome)) {
      return outcome.shown ? [{ strategy, oracle: oracle || undefined, mean: outcome.score, ...outcome.shown }] : [];
    }
    return [
      { strategy, answer: null, score: 0, tokens: 0, tally: [], kept: [], dropped: [], failure: outcome.failure },
    ];
  });
}

async function* questionsOf({ parts }: MergedCell, indexes: Map<StoredRun, Index>): AsyncGenerator<ShownQuestion> {
  for (const { run, cell } of parts) {
    const samples = await openMarkedSamples(run.path, cell.pool);
    try {
      for (const measured of measurementsOf(run, cell, indexes.get(run) as Index)) {
        const { id, question, answer, reference } = measured;
        const { model, dataset } = cell;
        yield {
          model,
          dataset,
          id,
          question,
          answer,
          reference,
          ...samples.of(measured),
          outcomes: outcomesOf(cell, measured),
        };
      }
    } finally {
      samples.close();
    }
  }
}

/** One from each in turn, so that a page that fills up has some of every model and dataset. */
async function* interleaved<Item>(all: readonly AsyncGenerator<Item>[]): AsyncGenerator<Item> {
  const open = new Set(all);
  try {
    while (open.size > 0) {
      for (const source of open) {
        const next = await source.next();
        if (next.done) open.delete(source);
        else yield next.value;
      }
    }
  } finally {
    for (const source of open) await source.return(undefined);
  }
}

function settingsOf(
  runs: readonly StoredRun[],
  { cells, baseline, margin, shuffles, limit }: Evaluation,
): [string, string][] {
  const textOf = (value: unknown): string =>
    typeof value === "object" ? JSON.stringify(value) : String(value ?? "not set");
  const distinct = (values: readonly unknown[]): string => [...new Set(values.map(textOf))].join(", ");
  const names = new Set(runs.flatMap((run) => Object.keys(run.settings)));
  const priced = cells.filter((cell) => cell.prices).map(({ model, prices }) => `${model} ${JSON.stringify(prices)}`);
  const all: [string, string][] = [
    ["Models", distinct(cells.map((cell) => cell.model))],
    ["Data", distinct(cells.map((cell) => `${cell.dataset} (${cell.ids.length} questions, scored by ${cell.scorer})`))],
    ["Verifier", distinct(runs.flatMap((run) => run.evaluation.verifier ?? []))],
    ["Baseline", baseline],
    ["Margin", `${margin} points`],
    ["Shuffles", String(shuffles)],
    ["Prices for a million tokens", distinct(priced)],
    ["--limit", limit === undefined ? "" : String(limit)],
    ...[...names]
      .filter((name) => name !== "replay" && name !== "asIs")
      .map((name): [string, string] => [asFlag(name), distinct(runs.map((run) => run.settings[name]))]),
  ];
  return all.filter(([, value]) => value !== "");
}

export interface ReadOptions {
  /** The run's own summary. With it, one shard is reported by itself. */
  summary?: Summary | undefined;
  margin?: number | undefined;
}

export async function readReport(
  folders: readonly string[],
  { summary, margin }: ReadOptions = {},
): Promise<ReportInput> {
  const runs = await Promise.all(folders.map(readRun));
  const merged = mergeRuns(runs);
  const { cells } = merged;
  const evaluation = { ...merged.evaluation, margin: margin ?? merged.evaluation.margin };
  if (!summary) for (const cell of cells) checkShards(cell);
  evaluation.warnings.push(...(await unlikeShards(cells)));
  const indexes = new Map<StoredRun, Index>();
  for (const run of runs) indexes.set(run, await indexMeasurements(run.path));
  const tabulate = ({ cell, parts }: MergedCell): Tabulation => {
    const table = new Tabulation(cell);
    for (const part of parts)
      for (const measured of measurementsOf(part.run, part.cell, indexes.get(part.run) as Index)) table.add(measured);
    return table;
  };
  const measuredIn = ({ run, cell }: MergedCell["parts"][number]): number =>
    cell.ids.filter((id) => indexes.get(run)?.has(measurementName(cell.key, id))).length;
  return {
    summary: summary ?? summarise(evaluation, cells.map(tabulate), folders),
    settings: settingsOf(runs, evaluation),
    shuffles: evaluation.shuffles,
    questionCount: cells.flatMap(({ parts }) => parts).reduce((sum, part) => sum + measuredIn(part), 0),
    questions: interleaved(cells.map((cell) => questionsOf(cell, indexes))),
  };
}
