/** What may be wrong with each cell, said once however many models, datasets and strategies it holds for. */

import { groupBy } from "../../support/group-by.js";
import { oneLabelNotes } from "./breakdown.js";
import { hasBudget } from "./row-spec.js";
import type { Breakdown, Row } from "./summary.js";
import type { Tabulation } from "./tabulation.js";
import { FLAGGED_ABOVE, type Words } from "./wording.js";

export interface CellWarning {
  model: string;
  dataset: string;
  text: string;
  /** For "Up to N%", which goes before the text. The highest of several cells holds for them all. */
  upTo?: number;
}

/** Warnings that differ only in the strategy that they start with become one. */
function joinedByStrategy(texts: readonly string[], strategies: readonly string[]): string[] {
  const parts = texts.map((text) => {
    const strategy = strategies.find((name) => text.startsWith(`${name} `));
    return { text, strategy, rest: text.slice(strategy?.length) };
  });
  return [...groupBy(parts, ({ rest }) => rest).values()].map(([first, ...others]) => {
    const names = others.map(({ strategy }) => strategy).join(", ");
    return `${first?.text}${names && ` The same goes for ${names}.`}`;
  });
}

export function cellWarnings(
  table: Tabulation,
  rows: readonly Row[],
  breakdowns: readonly Breakdown[],
  words: Words,
): CellWarning[] {
  const { cell, measured, firstFailure } = table;
  const names = (some: readonly Row[]): string => some.map((row) => row.strategy).join(", ");
  const flagged = (rate: "cutOff" | "noAnswer", what: string): Omit<CellWarning, "model" | "dataset"> | false => {
    // A budget is meant to cut its samples off.
    const high = rows.filter((row) => row[rate] > FLAGGED_ABOVE && !(rate === "cutOff" && hasBudget(row)));
    const upTo = Math.max(...high.map((row) => row[rate]));
    return high.length > 0 && { upTo, text: `of the samples of ${names(high)} ${what}` };
  };
  const failed = Math.max(0, ...rows.map((row) => row.failed));
  const estimated = rows.filter((row) => row.tokensEstimated);
  // A bare auto is meant to go past the pool that every question has.
  const outspending = rows.filter(
    ({ cheaperVote, family, n }) => cheaperVote && (family !== "selection" || n <= cheaperVote.n),
  );
  const oneLabel = breakdowns.flatMap((one) => oneLabelNotes(one, words).map((note) => `${one.strategy} ${note}`));
  const total = cell.ids.length;
  const warnings = [
    measured < total && `${total - measured} of ${total} questions have not been run yet.`,
    failed > 0 &&
      `${failed} of ${total} questions failed, which the ${words.measure} leaves out. Run again to retry. ${firstFailure}`,
    flagged("cutOff", "were cut off."),
    flagged("noAnswer", "gave no answer."),
    estimated.length > 0 && `The token counts of ${names(estimated)} are partly estimates.`,
    outspending.length > 0 &&
      `The whole pool of ${outspending[0]?.cheaperVote?.n} samples is cheaper than ${names(outspending)}, so it gives no vote at equal tokens. Raise --vote, or add a larger cons@n.`,
    ...joinedByStrategy(
      [...oneLabel, ...table.warnings],
      cell.strategies.map(({ strategy }) => strategy),
    ),
  ].filter((warning) => warning !== false);
  const { model, dataset } = cell;
  return warnings.map((warning) => ({
    model,
    dataset,
    ...(typeof warning === "string" ? { text: warning } : warning),
  }));
}

/** Such as "small, large on sums, dates; tiny on sums". */
function placesOf(warnings: readonly CellWarning[]): string {
  const models = [...groupBy(warnings, ({ model }) => model)].map(([model, own]) => ({
    model,
    datasets: own.map(({ dataset }) => dataset).join(", "),
  }));
  return [...groupBy(models, ({ datasets }) => datasets)]
    .map(([datasets, same]) => `${same.map(({ model }) => model).join(", ")} on ${datasets}`)
    .join("; ");
}

export function joinedWarnings(warnings: readonly CellWarning[]): string[] {
  return [...groupBy(warnings, ({ text }) => text)].map(([text, same]) => {
    const shares = same.flatMap(({ upTo }) => upTo ?? []);
    const upTo = shares.length > 0 ? `Up to ${Math.round(100 * Math.max(...shares))}% ` : "";
    return `${placesOf(same)}: ${upTo}${text}`;
  });
}
