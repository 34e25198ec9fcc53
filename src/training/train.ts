/** `verifier train`, from files to a probe. */

import type { Interval } from "../stats/interval.js";
import { InputError } from "../support/errors.js";
import { type Backbone, stateLengthOf } from "../verifiers/probe/backbone.js";
import { featureScalesOf } from "../verifiers/probe/pooling.js";
import { encodeProbe, type ProbeTarget } from "../verifiers/probe/probe-file.js";
import { CURVES_FILE, CURVES_FORMAT, CURVES_VERSION, type Curves } from "./curves.js";
import type { SolutionRecord } from "./data/solution.js";
import { type DataSplits, readSplits } from "./data/splits.js";
import { startKernels } from "./ensemble/matrix.js";
import { Predictor } from "./ensemble/predictor.js";
import { Scaler } from "./ensemble/scaler.js";
import { type LeftOut, validate } from "./evaluation/cross-validation.js";
import { givesF1, type HeldOutEvaluator, heldOutEvaluatorOf } from "./evaluation/held-out.js";
import { FeatureExtractor } from "./features/extractor.js";
import { LABELLED_FILE, labelledRows, PROBE_FILE, type TrainingFolder, withTrainingFolder } from "./folder.js";
import type { AcquiredLabel } from "./labelling/label-budget.js";
import { totalCostOf } from "./labelling/labeller.js";
import { checkLearnable, watchForLabels } from "./labelling/learnable.js";
import { labellersFor, labelPlanOf, type TrainingLabeller } from "./labelling/plan.js";
import type { Selection, TrainingOptions } from "./option-rows.js";
import { type ResolvedTrainingOptions, resolveTrainingOptions, type TrainingContext } from "./options.js";
import { compare, runTraining } from "./training-run.js";

export interface Trained {
  probe: string;
  /** The file of the rows that were selected and labelled. */
  labelled: string;
  backbone: Backbone;
  target: ProbeTarget;
  labeller: string;
  selection: Selection;
  solutions: number;
  /** Solutions that were sent to the labeller, and those of them that were paid for and gave no label. */
  labels: number;
  unlabelled: number;
  usage: FeatureExtractor["usage"] & { labelTokens: number; labelPromptTokens: number };
  test: ({ name: string; metric: HeldOutEvaluator["metric"]; size: number } & Interval) | null;
  /** With several datasets: the score on each of a probe that was trained on the others. */
  leftOut: LeftOut[];
  curves: Curves | null;
  warnings: string[];
}

const TEST_NEEDS =
  "A test needs a step label on every solution, some with an error and some without, or else a question with both a " +
  "right and a wrong solution. Give --test such a file, or raise --holdout.";

const UNVALIDATED =
  "There are too few labelled problems to learn what is unlike them, so the probe will have its full weight on any " +
  "input. Add problems.";

const nothingToCompare = (): InputError =>
  new InputError("bad-option", `--compare has nothing to measure. ${TEST_NEEDS}`);

/** F1 does not depend on the steps after a first error, so they are not read. */
function truncatedAtFirstError(test: SolutionRecord[], { prompt }: Backbone): SolutionRecord[] {
  if (prompt !== "review" || !givesF1(test)) return test;
  return test.map((solution) => ({
    ...solution,
    steps: solution.steps.slice(0, (solution.label ?? -1) + 1 || undefined),
  }));
}

/** The scaled features of both splits. The caller frees the two predictors. */
async function prepare(
  extractor: FeatureExtractor,
  { train, test }: DataSplits,
  heads: number,
  threads: number | undefined,
): Promise<{ scaler: Scaler; pool: Predictor; heldOut: Predictor }> {
  const forTraining = await extractor.solutions(train.items, "training");
  const forTesting = truncatedAtFirstError(await extractor.solutions(test.items, "testing"), extractor.backbone);
  extractor.checkMemory([...forTraining, ...forTesting]);
  const trainRows = await extractor.examples(forTraining, "training");
  const testRows = await extractor.examples(forTesting, "testing");
  if (trainRows.length === 0)
    throw new InputError("bad-file", "Every sample is blank, so there is nothing to train on. Check --model.");

  const scales = featureScalesOf(stateLengthOf(extractor.backbone));
  const scaler = new Scaler(
    trainRows.flatMap(({ rows }) => rows),
    scales,
  );
  for (const example of [...trainRows, ...testRows]) example.rows = example.rows.map((row) => scaler.scaled(row));
  startKernels(threads);
  return {
    scaler,
    pool: new Predictor(trainRows, scaler.length, heads),
    heldOut: new Predictor(testRows, scaler.length, heads),
  };
}

function spendingOf(
  { usage }: FeatureExtractor,
  acquired: readonly AcquiredLabel[],
): Pick<Trained, "labels" | "unlabelled" | "usage"> {
  const { tokens, promptTokens, estimated = false } = totalCostOf(acquired);
  return {
    labels: acquired.length,
    unlabelled: acquired.filter(({ verdict }) => verdict === null).length,
    usage: { ...usage, labelTokens: tokens, labelPromptTokens: promptTokens, estimated: usage.estimated || estimated },
  };
}

async function trainIn(
  folder: TrainingFolder,
  splits: DataSplits,
  options: ResolvedTrainingOptions,
  context: TrainingContext,
): Promise<Trained> {
  const { train, test, warnings } = splits;
  const extractor = await FeatureExtractor.open(train.items, context, options, folder.resultCache);
  const labellers = await labellersFor(train.items, options, context, folder.resultCache);
  const labeller = labellers[0] as TrainingLabeller;
  const { scaler, pool, heldOut } = await prepare(extractor, splits, options.heads, context.threads);
  try {
    const evaluator = heldOutEvaluatorOf(heldOut, options.fitThreshold);
    if (!evaluator && options.compare) throw nothingToCompare();
    if (!evaluator && (options.test || options.holdout > 0)) warnings.push(`The probe is untested. ${TEST_NEEDS}`);

    const setup = { options, context, pool, length: scaler.length, evaluator };
    const solutions = pool.examples.length;
    const { selection } = labelPlanOf(labeller, options, solutions);
    const run = await runTraining(setup, labeller, selection, options.seed, watchForLabels(labeller));
    const { acquired } = run.labelBudget;
    checkLearnable(acquired, labeller, solutions);

    const { backbone } = extractor;
    const { target, spec } = labeller;
    const settings = { ...options, target, signal: context.signal };
    const { leftOut, spreads } = await validate(run.labelBudget.labelled, run.heads, settings);
    if (!spreads) warnings.push(UNVALIDATED);
    const probe = { backbone, target, heads: scaler.unscaled(run.heads), spreads };
    await folder.removeCurves();
    const files = {
      probe: await folder.write(PROBE_FILE, encodeProbe(probe)),
      labelled: await folder.write(LABELLED_FILE, labelledRows(acquired, spec, target === "outcome")),
    };
    const name =
      options.fitThreshold && evaluator?.metric === "f1" ? `${test.name}, threshold fitted by halves` : test.name;
    const about = { backbone: backbone.model, data: train.name, test: name, testRows: heldOut.examples.length };
    let curves: Curves | null = null;
    if (options.compare && evaluator) {
      const found = { ...about, metric: evaluator.metric, curves: await compare(setup, labellers, run) };
      curves = { format: CURVES_FORMAT, version: CURVES_VERSION, ...found };
      await folder.write(CURVES_FILE, `${JSON.stringify(curves)}\n`);
    }
    return {
      ...{ ...files, backbone, target, labeller: spec, selection, curves, solutions, leftOut },
      ...spendingOf(extractor, acquired),
      test: evaluator
        ? { name, metric: evaluator.metric, size: evaluator.size, ...evaluator.interval(run.heads, target) }
        : null,
      warnings: [...warnings, ...extractor.warnings, ...run.warnings],
    };
  } finally {
    pool.free();
    heldOut.free();
  }
}

/** `outFor` names the folder, given the data's name. */
export async function train(
  data: readonly string[],
  given: TrainingOptions,
  context: TrainingContext,
  outFor: (name: string) => string,
): Promise<Trained> {
  const options = resolveTrainingOptions(given);
  const splits = await readSplits(data, options, context.signal);
  if (options.compare && splits.test.items.length === 0) throw nothingToCompare();
  return withTrainingFolder(outFor(splits.train.name), context.signal, (folder) =>
    trainIn(folder, splits, options, context),
  );
}
