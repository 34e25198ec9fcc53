/**
 * How far from its training data a probe still works. Each dataset is left out in turn. Where the rest teach enough to
 * do well on it, the heads' spread there is one at which the probe can be trusted. Where no dataset shows that, only
 * the spread on held-out problems of the same data is.
 */

import type { Interval } from "../stats/interval.js";
import { mean } from "../stats/mean.js";
import { percentile } from "../stats/percentile.js";
import { seedFor } from "../support/digest.js";
import { groupBy } from "../support/group-by.js";
import { type SpreadRange, spreadOf } from "../verifiers/probe/heads.js";
import { type EnsembleSettings, type Labelled, type TrainingExample, trainHeads } from "./ensemble/ensemble.js";
import { Predictor } from "./ensemble/predictor.js";
import { type Exam, examOf } from "./exam.js";
import { problemKey } from "./problem-key.js";

/** An arbitrary rule has an F1 of about 0.19, and below an AUC of about 0.6 weights do not beat a plain vote. */
const MIN_USEFUL: Record<Exam["metric"], number> = { f1: 0.3, auc: 0.6 };
/** Of the problems' mean spreads: the probe has full weight up to the first share, and none past the second. */
const SPREAD_SHARES = [0.8, 0.975] as const;
const HELD_OUT_EVERY = 5;
const MIN_SPREADS = 10;

export interface LeftOut extends Interval {
  dataset: string;
  metric: Exam["metric"];
  size: number;
  carriesOver: boolean;
}

export interface Validation {
  /** Empty with one dataset. */
  leftOut: LeftOut[];
  spreads: SpreadRange | undefined;
}

const problemOf = ({ example }: Labelled): string => problemKey(example.worked.question);

/** Validation may see no label that was not bought. */
function markedBy({ example, verdict }: Labelled, { target }: EnsembleSettings): TrainingExample {
  const label = target === "step" && verdict !== "wrong" ? verdict : undefined;
  return { ...example, worked: { ...example.worked, label, correct: verdict === -1 } };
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

/** Trains without the problems of `part`, and tries those heads on it. The spreads, one a problem, are on the scale of `final`. */
async function tryOn(
  part: readonly Labelled[],
  all: readonly Labelled[],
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
  const marked = part.map((one) => markedBy(one, settings));
  return withPredictor(marked, heads, (unseen) => {
    const logits = unseen.logits(heads);
    const spreads = [...groupBy([...part.entries()], ([, one]) => problemOf(one)).values()].map(
      (solutions) => scale * mean(solutions.map(([place]) => spreadOf(logits[place] as number[][]))),
    );
    const exam = examOf(unseen);
    if (!exam) return { spreads };
    const { metric, size } = exam;
    const interval = exam.interval(heads, settings.target);
    return { spreads, result: { metric, size, ...interval, carriesOver: interval.value >= MIN_USEFUL[metric] } };
  });
}

/** `heads` were trained on all of `labelled`. */
export async function validate(
  labelled: readonly Labelled[],
  heads: readonly Float32Array[],
  settings: EnsembleSettings,
): Promise<Validation> {
  const leftOut: LeftOut[] = [];
  let trusted: number[] = [];
  for (const [dataset, part] of groupBy(labelled, ({ example }) => example.worked.dataset ?? "")) {
    const { spreads, result } = await tryOn(part, labelled, heads, settings);
    if (result) leftOut.push({ dataset, ...result });
    if (result?.carriesOver) trusted = trusted.concat(spreads);
  }
  if (trusted.length < MIN_SPREADS) {
    const isHeldOut = (one: Labelled): boolean =>
      seedFor(settings.seed, "validation", problemOf(one)) % HELD_OUT_EVERY === 0;
    trusted = (await tryOn(labelled.filter(isHeldOut), labelled, heads, settings)).spreads;
  }
  if (trusted.length < MIN_SPREADS) return { leftOut, spreads: undefined };
  return { leftOut, spreads: [percentile(trusted, SPREAD_SHARES[0]), percentile(trusted, SPREAD_SHARES[1])] };
}
