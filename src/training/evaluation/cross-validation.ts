/**
 * Leave-one-dataset-out validation, to calibrate out-of-distribution detection. The heads' spread on each left-out
 * dataset where they still score well sets the range in which the probe is trusted. Without such a dataset, the spread
 * on held-out problems of the training data sets it.
 */

import type { Interval } from "../../stats/interval.js";
import { mean } from "../../stats/mean.js";
import { percentile } from "../../stats/percentile.js";
import { seedFor } from "../../support/digest.js";
import { groupBy } from "../../support/group-by.js";
import { type SpreadRange, spreadOf } from "../../verifiers/probe/heads.js";
import { type EnsembleSettings, type LabelledExample, type TrainingExample, trainHeads } from "../ensemble/ensemble.js";
import { Predictor } from "../ensemble/predictor.js";
import { problemKey } from "../problem-key.js";
import { type HeldOutEvaluator, heldOutEvaluatorOf } from "./held-out.js";

/** An arbitrary rule has an F1 of about 0.19, and below an AUC of about 0.6 weights do not beat a plain vote. */
const MIN_USEFUL: Record<HeldOutEvaluator["metric"], number> = { f1: 0.3, auc: 0.6 };
/** Quantiles of the problems' mean spreads: the probe has full weight up to the first, and none past the second. */
const SPREAD_SHARES = [0.8, 0.975] as const;
const HELD_OUT_EVERY = 5;
const MIN_SPREADS = 10;

export interface LeftOut extends Interval {
  dataset: string;
  metric: HeldOutEvaluator["metric"];
  size: number;
  carriesOver: boolean;
}

export interface Validation {
  /** Empty with one dataset. */
  leftOut: LeftOut[];
  spreads: SpreadRange | undefined;
}

const problemOf = ({ example }: LabelledExample): string => problemKey(example.solution.question);

/** Replaces the file's labels with the acquired one, so that validation uses no label outside the budget. */
function withAcquiredLabel({ example, verdict }: LabelledExample, { target }: EnsembleSettings): TrainingExample {
  const label = target === "step" && verdict !== "wrong" ? verdict : undefined;
  return { ...example, solution: { ...example.solution, label, correct: verdict === -1 } };
}

function withPredictor<Value>(
  examples: TrainingExample[],
  heads: readonly Float32Array[],
  use: (predictor: Predictor) => Value,
): Value {
  const predictor = new Predictor(examples, heads[0]?.length ?? 0, heads.length);
  try {
    return use(predictor);
  } finally {
    predictor.free();
  }
}

/**
 * Trains without the problems of `part`, and tests on it. The spreads, one per problem, are rescaled to those of
 * `final`.
 */
async function crossValidate(
  part: readonly LabelledExample[],
  all: readonly LabelledExample[],
  final: readonly Float32Array[],
  settings: EnsembleSettings,
): Promise<{ spreads: number[]; result?: Omit<LeftOut, "dataset"> }> {
  const problems = new Set(part.map(problemOf));
  const rest = all.filter((one) => !problems.has(problemOf(one)));
  if (rest.length === 0 || part.length === 0) return { spreads: [] };
  const heads = await trainHeads(rest, final[0]?.length ?? 0, settings);
  // Two ensembles differ in spread even on rows that both were trained on.
  const scale = withPredictor(
    rest.map(({ example }) => example),
    heads,
    (seen) => mean(seen.logits(final).map(spreadOf)) / mean(seen.logits(heads).map(spreadOf)),
  );
  const marked = part.map((one) => withAcquiredLabel(one, settings));
  return withPredictor(marked, heads, (heldOut) => {
    const logits = heldOut.logits(heads);
    const spreads = [...groupBy([...part.entries()], ([, one]) => problemOf(one)).values()].map(
      (solutions) => scale * mean(solutions.map(([place]) => spreadOf(logits[place] as number[][]))),
    );
    const evaluator = heldOutEvaluatorOf(heldOut);
    if (!evaluator) return { spreads };
    const { metric, size } = evaluator;
    const interval = evaluator.interval(heads, settings.target);
    return { spreads, result: { metric, size, ...interval, carriesOver: interval.value >= MIN_USEFUL[metric] } };
  });
}

/** `heads` were trained on all of `labelled`. */
export async function validate(
  labelled: readonly LabelledExample[],
  heads: readonly Float32Array[],
  settings: EnsembleSettings,
): Promise<Validation> {
  const leftOut: LeftOut[] = [];
  let trusted: number[] = [];
  for (const [dataset, part] of groupBy(labelled, ({ example }) => example.solution.dataset ?? "")) {
    const { spreads, result } = await crossValidate(part, labelled, heads, settings);
    if (result) leftOut.push({ dataset, ...result });
    if (result?.carriesOver) trusted = trusted.concat(spreads);
  }
  if (trusted.length < MIN_SPREADS) {
    const isHeldOut = (one: LabelledExample): boolean =>
      seedFor(settings.seed, "validation", problemOf(one)) % HELD_OUT_EVERY === 0;
    trusted = (await crossValidate(labelled.filter(isHeldOut), labelled, heads, settings)).spreads;
  }
  if (trusted.length < MIN_SPREADS) return { leftOut, spreads: undefined };
  return { leftOut, spreads: [percentile(trusted, SPREAD_SHARES[0]), percentile(trusted, SPREAD_SHARES[1])] };
}
