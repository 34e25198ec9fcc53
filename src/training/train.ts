/** `verifier train`, from files to a probe. */

import type { Interval } from "../stats/interval.js";
import { InputError } from "../support/errors.js";
import { type Backbone, stateLengthOf } from "../verifiers/probe/backbone.js";
import { importanceOf } from "../verifiers/probe/pooling.js";
import { encodeProbe, type Probe, type ProbeTarget } from "../verifiers/probe/probe-file.js";
import { totalOf } from "./bill.js";
import { CURVES_FILE, CURVES_FORMAT, CURVES_VERSION, type Curves } from "./curves.js";
import type { Selection } from "./defaults.js";
import { startKernels } from "./ensemble/matrix.js";
import { Predictor } from "./ensemble/predictor.js";
import { Scaler } from "./ensemble/scaler.js";
import { type Exam, examOf, givesF1 } from "./exam.js";
import { inFolder, LABELLED_FILE, labelledRows, PROBE_FILE, type TrainingFolder } from "./folder.js";
import { checkLearnable, watchForLabels } from "./learnable.js";
import { compare, teach } from "./lesson.js";
import { type Material, readMaterial } from "./material.js";
import { type Settled, settle, type TrainingOptions, type Workshop } from "./options.js";
import { Preparer } from "./prepare.js";
import type { Purchase } from "./purchases.js";
import { labelBudgetOf, type Teacher, teachersFor } from "./teachers.js";
import { type LeftOut, validate } from "./validation.js";
import type { Worked } from "./worked.js";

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
  usage: {
    sampledTokens: number;
    readTokens: number;
    labelTokens: number;
    labelPromptTokens: number;
    estimated: boolean;
  };
  test: ({ name: string; metric: Exam["metric"]; size: number } & Interval) | null;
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
function asFarAsMarked(test: Worked[], { prompt }: Backbone): Worked[] {
  if (prompt !== "review" || !givesF1(test)) return test;
  return test.map((worked) => ({ ...worked, steps: worked.steps.slice(0, (worked.label ?? -1) + 1 || undefined) }));
}

/** Both sides' scaled features, ready to be asked. The caller frees the two predictors. */
async function prepare(
  preparer: Preparer,
  { train, test }: Material,
  heads: number,
  threads: number | undefined,
): Promise<{ scaler: Scaler; pool: Predictor; unseen: Predictor }> {
  const forTraining = await preparer.solutions(train.items, "training");
  const forTesting = asFarAsMarked(await preparer.solutions(test.items, "testing"), preparer.backbone);
  preparer.checkRoom([...forTraining, ...forTesting]);
  const trainRows = await preparer.examples(forTraining, "training");
  const testRows = await preparer.examples(forTesting, "testing");
  if (trainRows.length === 0)
    throw new InputError("bad-file", "Every sample is blank, so there is nothing to train on. Check --model.");

  const scaler = new Scaler(
    trainRows.flatMap(({ rows }) => rows),
    importanceOf(stateLengthOf(preparer.backbone)),
  );
  for (const example of [...trainRows, ...testRows]) example.rows = example.rows.map((row) => scaler.scaled(row));
  startKernels(threads);
  return {
    scaler,
    pool: new Predictor(trainRows, scaler.length, heads),
    unseen: new Predictor(testRows, scaler.length, heads),
  };
}

/** Replaces the folder's last probe, and gives the paths of the new one and of its rows. */
async function saveProbe(
  folder: TrainingFolder,
  probe: Probe,
  made: readonly Purchase[],
  labeller: string,
): Promise<Pick<Trained, "probe" | "labelled">> {
  await folder.removeCurves();
  return {
    probe: await folder.write(PROBE_FILE, encodeProbe(probe)),
    labelled: await folder.write(LABELLED_FILE, labelledRows(made, labeller, probe.target === "outcome")),
  };
}

async function saveCurves(folder: TrainingFolder, found: Omit<Curves, "format" | "version">): Promise<Curves> {
  const curves: Curves = { format: CURVES_FORMAT, version: CURVES_VERSION, ...found };
  await folder.write(CURVES_FILE, `${JSON.stringify(curves)}\n`);
  return curves;
}

function spendingOf({ usage }: Preparer, made: readonly Purchase[]): Pick<Trained, "labels" | "unlabelled" | "usage"> {
  const { tokens, promptTokens, estimated = false } = totalOf(made);
  return {
    labels: made.length,
    unlabelled: made.filter(({ verdict }) => verdict === null).length,
    usage: { ...usage, labelTokens: tokens, labelPromptTokens: promptTokens, estimated: usage.estimated || estimated },
  };
}

async function trainIn(
  folder: TrainingFolder,
  material: Material,
  options: Settled,
  workshop: Workshop,
): Promise<Trained> {
  const { train, test, warnings } = material;
  const preparer = await Preparer.open(train.items, workshop, options, folder.memory);
  const teachers = await teachersFor(train.items, options, workshop, folder.memory);
  const teacher = teachers[0] as Teacher;
  const { scaler, pool, unseen } = await prepare(preparer, material, options.heads, workshop.threads);
  try {
    const exam = examOf(unseen, options.fitThreshold);
    if (!exam && options.compare) throw nothingToCompare();
    if (!exam && (options.test || options.holdout > 0)) warnings.push(`The probe is untested. ${TEST_NEEDS}`);

    const bench = { options, workshop, pool, length: scaler.length, exam };
    const solutions = pool.examples.length;
    const { selection } = labelBudgetOf(teacher, options, solutions);
    const lesson = await teach(bench, teacher, selection, options.seed, watchForLabels(teacher));
    const { made } = lesson.purchases;
    checkLearnable(made, teacher, solutions);

    const { backbone } = preparer;
    const { target, spec: labeller } = teacher;
    const settings = { ...options, target, signal: workshop.signal };
    const { leftOut, spreads } = await validate(lesson.purchases.labelled, lesson.heads, settings);
    if (!spreads) warnings.push(UNVALIDATED);
    const probe = { backbone, target, heads: scaler.unscaled(lesson.heads), spreads };
    const files = await saveProbe(folder, probe, made, labeller);
    const name = options.fitThreshold && exam?.metric === "f1" ? `${test.name}, threshold fitted by halves` : test.name;
    const about = { backbone: backbone.model, data: train.name, test: name, testRows: unseen.examples.length };
    const curves =
      options.compare && exam
        ? await saveCurves(folder, { ...about, metric: exam.metric, curves: await compare(bench, teachers, lesson) })
        : null;
    return {
      ...{ ...files, backbone, target, labeller, selection, curves, solutions, leftOut },
      ...spendingOf(preparer, made),
      test: exam ? { name, metric: exam.metric, size: exam.size, ...exam.interval(lesson.heads, target) } : null,
      warnings: [...warnings, ...preparer.warnings, ...lesson.warnings],
    };
  } finally {
    pool.free();
    unseen.free();
  }
}

/** `outFor` names the folder, given the data's name. */
export async function train(
  data: readonly string[],
  given: TrainingOptions,
  workshop: Workshop,
  outFor: (name: string) => string,
): Promise<Trained> {
  const options = settle(given);
  const material = await readMaterial(data, options, workshop.signal);
  if (options.compare && material.test.items.length === 0) throw nothingToCompare();
  return inFolder(outFor(material.train.name), workshop.signal, (folder) =>
    trainIn(folder, material, options, workshop),
  );
}
