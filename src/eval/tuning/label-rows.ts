/** The distributions that `direct` left in run folders, each with its right label. */

import { join } from "node:path";
import { answerKey } from "../../answers/equivalence.js";
import { recordsOf } from "../../storage/journal.js";
import { isFailure } from "../execute/failures.js";
import { type Cell, evaluation, type Measurement, measurement, type Scored } from "../store/records.js";
import { EVALUATIONS, MEASUREMENTS, readHeader } from "../store/run-folder.js";
import { caseIdentity } from "./cases.js";

export interface LabelRow {
  model: string;
  dataset: string;
  /** The same for one question in several datasets. */
  identity: string;
  distribution: Record<string, number>;
  /** Undefined where the gold answer is none of the choices. */
  target: string | undefined;
}

export interface LabelRows {
  rows: LabelRow[];
  /** Some source is a pool's file, or a run with several samples of a question. */
  hasVotes: boolean;
}

function targetOf({ answer: gold, reference }: Measurement, outcome: Scored, choices: string[]): string | undefined {
  // A question may have several right answers, and a measurement names one.
  const isRight = (reference === undefined ? outcome.score : outcome.goldScore) === 1;
  if (isRight && outcome.shown?.answer) return outcome.shown.answer;
  const keyOf = (answer: string): string => answerKey(answer, { type: "choice", choices });
  return choices.includes(gold) ? gold : choices.find((choice) => keyOf(choice) === keyOf(gold));
}

/** A question's latest row counts. One with no gold answer, or whose distribution a policy corrected, is left out. */
export async function readLabelRows(sources: readonly string[]): Promise<LabelRows> {
  const rows = new Map<string, LabelRow>();
  let hasVotes = false;
  for (const source of sources) {
    if (!(await readHeader(source))) {
      hasVotes = true;
      continue;
    }
    const cells = new Map<string, Cell>();
    for await (const { record } of recordsOf(join(source, EVALUATIONS), evaluation))
      for (const cell of record.cells) cells.set(cell.key, cell);
    for await (const { record } of recordsOf(join(source, MEASUREMENTS), measurement)) {
      const cell = cells.get(record.key);
      if (!cell || record.answer === "") continue;
      hasVotes ||= record.marks.length > 1;
      const { model, dataset, strategies } = cell;
      for (const [index, outcome] of record.outcomes.entries()) {
        const { family, corrected } = strategies[index] ?? {};
        if (isFailure(outcome) || !outcome.shown?.distribution || family !== "baseline" || corrected) continue;
        const { distribution } = outcome.shown;
        const target = targetOf(record, outcome, Object.keys(distribution));
        const row = { model, dataset, identity: caseIdentity(record), distribution, target };
        rows.set(JSON.stringify([model, dataset, record.id]), row);
      }
    }
  }
  return { rows: [...rows.values()], hasVotes };
}
