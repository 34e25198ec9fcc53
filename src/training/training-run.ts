/** One training run: a labeller and a selection method, run until the budget is spent. Also the runs of `--compare`. */

import { Counter } from "../eval/execute/progress.js";
import { InputError } from "../support/errors.js";
import { type CurvePoint, curveOf } from "./compare.js";
import type { Curve } from "./curves.js";
import type { HeldOutEvaluator } from "./evaluation/held-out.js";
import { LabelBudget } from "./labelling/label-budget.js";
import { type StepLabel, totalCostOf } from "./labelling/labeller.js";
import { labelPlanOf, type TrainingLabeller } from "./labelling/plan.js";
import { parseLabeller } from "./labelling/spec.js";
import type { Selection } from "./option-rows.js";
import type { ResolvedTrainingOptions, TrainingContext } from "./options.js";
import { type LearningSettings, learnActively, type TrainingRound } from "./selection/active-learning.js";

interface TrainingSetup extends Pick<LearningSettings, "pool" | "length" | "onWholePool"> {
  options: ResolvedTrainingOptions;
  context: TrainingContext;
  evaluator: HeldOutEvaluator | undefined;
}

interface TrainingRun {
  labelBudget: LabelBudget;
  heads: Float32Array[];
  points: CurvePoint[];
  warnings: string[];
}

export async function runTraining(
  setup: TrainingSetup,
  labeller: TrainingLabeller,
  selection: Selection,
  seed: number,
  onLabel?: (label: StepLabel) => void,
): Promise<TrainingRun> {
  const { options, pool, length, evaluator, onWholePool } = setup;
  const { signal, onEvent } = setup.context;
  const { target } = labeller;
  const maxLabels =
    selection === "all" ? pool.examples.length : labelPlanOf(labeller, options, pool.examples.length).labels;
  onEvent?.({
    type: "stage",
    text: `Labelling by ${labeller.spec}: ${selection === "all" ? "every solution" : `${selection} selection`}, seed ${seed}`,
    counted: "solutions",
  });
  const counter = labeller.unit === "tokens" ? new Counter(maxLabels, onEvent) : undefined;
  const maxTokens = options.labelTokens ?? Number.POSITIVE_INFINITY;
  const labelBudget = new LabelBudget(labeller, maxTokens, signal, (label) => {
    counter?.question(true);
    onLabel?.(label);
  });
  const points: CurvePoint[] = [];
  let last: TrainingRound | undefined;
  const settings = { ...options, pool, length, selection, maxLabels, target, seed, signal, onWholePool };
  for await (last of learnActively(settings, labelBudget)) {
    if (options.compare && evaluator)
      points.push({ labels: last.labels, tokens: last.tokens, score: evaluator.score(await last.heads(), target) });
  }
  const least = options.labelTokens === undefined ? 0 : labelBudget.minReserve(pool.examples);
  const fix = `Raise --label-tokens${parseLabeller(labeller.spec).kind.startsWith("judge") ? "" : ", or lower --max-tokens"}.`;
  if (!last) throw new InputError("bad-option", `One label by ${labeller.spec} may take ${least} tokens. ${fix}`);
  const left = maxTokens - labelBudget.tokens;
  const isHeldBack = labelBudget.acquired.length < maxLabels && least > left && left > labelBudget.tokens;
  const warnings = isHeldBack
    ? [`${left} of --label-tokens are unspent, as one more label may take ${least}. ${fix}`]
    : [];
  return { labelBudget, heads: await last.heads(), points, warnings };
}

/** `runs` holds any runs already made, for the first seeds. */
async function curveFor(
  setup: TrainingSetup,
  labeller: TrainingLabeller,
  selection: Selection,
  runs: TrainingRun[] = [],
): Promise<Curve> {
  const { seed, seeds } = setup.options;
  while (runs.length < seeds) runs.push(await runTraining(setup, labeller, selection, seed + runs.length));
  const points = runs.map((run) => run.points);
  const { estimated } = totalCostOf(runs.flatMap(({ labelBudget }) => labelBudget.acquired));
  return { ...curveOf(labeller, selection, points), ...(estimated && { estimated }) };
}

/** `first` is the run that made the probe, which need not be repeated. */
export async function compare(
  setup: TrainingSetup,
  labellers: readonly TrainingLabeller[],
  first: TrainingRun,
): Promise<Curve[]> {
  const [labeller, ...others] = labellers as [TrainingLabeller, ...TrainingLabeller[]];
  const shared: TrainingSetup = { ...setup, onWholePool: new Map() };
  // Run first, so that the whole-pool heads do not depend on the order in which a selection acquired the labels.
  const whole = await curveFor(shared, labeller, "all");
  const active = await curveFor(shared, labeller, setup.options.selection ?? "active", [first]);
  const curves = [active, await curveFor(shared, labeller, "random"), whole];
  for (const other of others) curves.push(await curveFor(setup, other, "all"));
  return curves;
}
