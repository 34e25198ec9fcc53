/** Which labellers a training run uses, and how much they may spend. */

import type { ResultCache } from "../../storage/result-cache.js";
import { InputError } from "../../support/errors.js";
import { pick } from "../../support/pick.js";
import type { ProbeTarget } from "../../verifiers/probe/probe-file.js";
import type { SolutionRecord } from "../data/solution.js";
import { type DataItem, isSolution } from "../data/splits.js";
import { DEFAULT_LABELS, POOL_OPTIONS, type Selection } from "../option-rows.js";
import { labelCount, type ResolvedTrainingOptions, type TrainingContext } from "../options.js";
import { withCachedLabels } from "./label-budget.js";
import type { Labeller } from "./labeller.js";
import { openLabeller } from "./open.js";
import { parseLabeller } from "./spec.js";

export interface TrainingLabeller extends Labeller {
  /** As given to `--labeller`. */
  spec: string;
  target: ProbeTarget;
}

/** An unsolved question becomes a placeholder, so that labellers can check it before sampling. */
function asSolution(item: DataItem): SolutionRecord {
  if (isSolution(item)) return item;
  const { id, question, format, answer: gold, golds } = item;
  return { id, question, format, gold, golds, steps: [], delimiter: "\n" };
}

function freeLabeller(solutions: readonly SolutionRecord[]): string {
  if (solutions.every(({ label, correct, gold }) => (label ?? correct ?? gold) !== undefined)) {
    const labelled = solutions.filter(({ label }) => label !== undefined).length;
    return labelled === 0 ? "outcome" : labelled < solutions.length ? "mixed" : "existing";
  }
  throw new InputError(
    "bad-file",
    "Some solutions have no label and no answer. Add one of the two, or --labeller judge:MODEL.",
  );
}

/** Opens the labellers and checks the data against each, before any token is spent. */
export async function labellersFor(
  items: readonly DataItem[],
  options: ResolvedTrainingOptions,
  { models, generator, signal }: TrainingContext,
  resultCache: ResultCache,
): Promise<TrainingLabeller[]> {
  const solutions = items.map(asSolution);
  const solveOptions = pick(options, POOL_OPTIONS);
  const settings = { models, generator, resultCache, signal, seed: options.seed, solveOptions };
  const labellers: TrainingLabeller[] = [];
  for (const spec of new Set(options.labeller ?? [freeLabeller(solutions)])) {
    const labeller = withCachedLabels(await openLabeller(spec, settings), resultCache);
    for (const solution of solutions) labeller.check(solution);
    labellers.push({ ...labeller, spec, target: parseLabeller(spec).kind === "outcome" ? "outcome" : "step" });
  }
  const [first] = labellers;
  if (options.labelTokens !== undefined && first?.unit === "labels") {
    throw new InputError(
      "bad-option",
      `The labeller ${first.spec} spends no tokens. Give --labels, not --label-tokens.`,
    );
  }
  return labellers;
}

/** By default every solution is labelled if labels are free, and half of them otherwise. */
export function labelPlanOf(
  labeller: TrainingLabeller,
  options: ResolvedTrainingOptions,
  solutions: number,
): { selection: Selection; labels: number } {
  const { labels, labelTokens, compare } = options;
  const isFree = labeller.unit === "labels" && labels === undefined;
  const selection = options.selection ?? (isFree && !compare ? "all" : "active");
  const isUnbounded = isFree || compare || selection === "all" || labelTokens !== undefined;
  return { selection, labels: labelCount(labels ?? (isUnbounded ? "100%" : DEFAULT_LABELS), solutions) };
}
