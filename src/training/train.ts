/** `verifier train`, from files to a probe. */
import { InputError } from "../core/errors.js";
import type { Interval } from "../eval/summary.js";
import { type Backbone, stateLengthOf } from "../verifiers/probe/backbone.js";
import { importanceOf } from "../verifiers/probe/pooling.js";
import { encodeProbe, type Target } from "../verifiers/probe/probe-file.js";
import { totalOf } from "./bill.js";
import { CURVES_FILE, CURVES_FORMAT, CURVES_VERSION, type Curves } from "./curves.js";
import type { Selection } from "./defaults.js";
import { startKernels } from "./ensemble/matrix.js";
import { Predictor } from "./ensemble/predictor.js";
import { Scaler } from "./ensemble/scaler.js";
import { type Exam, examOf } from "./exam.js";
import { inFolder, LABELLED_FILE, labelledRows, PROBE_FILE, type TrainingFolder } from "./folder.js";
import { checkLearnable, watchForLabels } from "./learnable.js";
import { compare, teach } from "./lesson.js";
import { readMaterial } from "./material.js";
import { type Settled, settle, type TrainingOptions, type Workshop } from "./options.js";
import { Preparer } from "./prepare.js";
import { budgetOf, type Teacher, teachersFor } from "./teachers.js";

export interface Trained {
  probe: string;
  /** The file of the rows that were selected and labelled. */
  labelled: string;
  backbone: Backbone;
  target: Target;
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
  curves: Curves | null;
  warnings: string[];
}

const TEST_NEEDS =
  "A test needs a step label on every solution, some with an error and some without, or else a question with both a " +
  "right and a wrong solution. Give --test such a file, or raise --holdout.";

const nothingToCompare = (): InputError =>
  new InputError("bad-option", `--compare has nothing to measure. ${TEST_NEEDS}`);

async function trainIn(
  folder: TrainingFolder,
  { train, test, warnings }: Awaited<ReturnType<typeof readMaterial>>,
  options: Settled,
  workshop: Workshop,
): Promise<Trained> {
  const preparer = await Preparer.open(train.items, workshop, options, folder.memory);
  const teachers = await teachersFor(train.items, options, workshop, folder.memory);
  const teacher = teachers[0] as Teacher;
  const solutions = [
    await preparer.solutions(train.items, "training"),
    await preparer.solutions(test.items, "testing"),
  ];
  preparer.checkRoom(solutions.flat());
  const [trainRows, testRows] = [
    await preparer.examples(solutions[0] ?? [], "training"),
    await preparer.examples(solutions[1] ?? [], "testing"),
  ];
  if (trainRows.length === 0)
    throw new InputError("bad-file", "Every sample is blank, so there is nothing to train on. Check --model.");

  const { backbone } = preparer;
  const scaler = new Scaler(
    trainRows.flatMap(({ rows }) => rows),
    importanceOf(stateLengthOf(backbone)),
  );
  for (const example of [...trainRows, ...testRows]) example.rows = example.rows.map((row) => scaler.scaled(row));
  startKernels(workshop.threads);
  const [pool, unseen] = [trainRows, testRows].map((rows) => new Predictor(rows, scaler.length, options.heads)) as [
    Predictor,
    Predictor,
  ];
  try {
    const exam = examOf(unseen, options.fitThreshold);
    const testName =
      options.fitThreshold && exam?.metric === "f1" ? `${test.name}, threshold fitted by halves` : test.name;
    if (!exam && options.compare) throw nothingToCompare();
    if (!exam && (options.test || options.holdout > 0)) warnings.push(`The probe is untested. ${TEST_NEEDS}`);
    const bench = { options, workshop, pool, length: scaler.length, exam };
    const { selection } = budgetOf(teacher, options, trainRows.length);
    const lesson = await teach(bench, teacher, selection, options.seed, watchForLabels(teacher));
    const { made } = lesson.purchases;
    const paid = totalOf(made);
    checkLearnable(made, teacher, trainRows.length);
    const { target } = teacher;
    await folder.removeCurves();
    const probe = await folder.write(
      PROBE_FILE,
      encodeProbe({ backbone, target, heads: scaler.unscaled(lesson.heads) }),
    );
    const labelled = await folder.write(LABELLED_FILE, labelledRows(made, teacher.spec, target === "outcome"));

    let curves: Curves | null = null;
    if (options.compare && exam) {
      const about = {
        backbone: backbone.model,
        data: train.name,
        test: testName,
        testRows: testRows.length,
        metric: exam.metric,
      };
      curves = {
        format: CURVES_FORMAT,
        version: CURVES_VERSION,
        ...about,
        curves: await compare(bench, teachers, lesson),
      };
      await folder.write(CURVES_FILE, `${JSON.stringify(curves)}\n`);
    }
    return {
      ...{ probe, labelled, backbone, target, labeller: teacher.spec, selection, curves },
      ...{
        solutions: trainRows.length,
        labels: made.length,
        unlabelled: made.filter(({ verdict }) => verdict === null).length,
      },
      usage: {
        ...preparer.usage,
        labelTokens: paid.tokens,
        labelPromptTokens: paid.promptTokens,
        estimated: preparer.usage.estimated || paid.estimated === true,
      },
      test: exam
        ? { name: testName, metric: exam.metric, size: exam.size, ...exam.interval(lesson.heads, target) }
        : null,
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
