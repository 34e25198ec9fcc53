/** A labeller and a way of selecting, run to the end of the budget; and every such run that `--compare` asks for. */

import { Counter } from "../eval/execute/progress.js";
import { InputError } from "../support/errors.js";
import { totalOf } from "./bill.js";
import { type CurveReading, curveOf } from "./compare.js";
import type { Curve } from "./curves.js";
import type { Selection } from "./defaults.js";
import type { Exam } from "./exam.js";
import { parseLabeller } from "./labellers/spec.js";
import { type Course, learn, type TrainingRound } from "./learn.js";
import type { Settled, Workshop } from "./options.js";
import { Purchases } from "./purchases.js";
import { labelBudgetOf, type Teacher } from "./teachers.js";
import type { StepLabel } from "./worked.js";

interface Bench extends Pick<Course, "pool" | "length" | "onWholePool"> {
  options: Settled;
  workshop: Workshop;

  exam: Exam | undefined;
}

interface Lesson {
  purchases: Purchases;
  heads: Float32Array[];
  readings: CurveReading[];
  warnings: string[];
}

export async function teach(
  bench: Bench,
  teacher: Teacher,
  selection: Selection,
  seed: number,
  onLabel?: (label: StepLabel) => void,
): Promise<Lesson> {
  const { options, pool, length, exam, onWholePool } = bench;
  const { signal, onEvent } = bench.workshop;
  const { target } = teacher;
  const mostLabels =
    selection === "all" ? pool.examples.length : labelBudgetOf(teacher, options, pool.examples.length).labels;
  onEvent?.({
    type: "stage",
    text: `Labelling by ${teacher.spec}: ${selection === "all" ? "every solution" : `${selection} selection`}, seed ${seed}`,
    counted: "solutions",
  });
  const counter = teacher.labeller.unit === "tokens" ? new Counter(mostLabels, onEvent) : undefined;
  const mostTokens = options.labelTokens ?? Number.POSITIVE_INFINITY;
  const purchases = new Purchases(teacher.labeller, mostTokens, signal, (label) => {
    counter?.question(true);
    onLabel?.(label);
  });
  const readings: CurveReading[] = [];
  let last: TrainingRound | undefined;
  const course = { ...options, pool, length, selection, mostLabels, target, seed, signal, onWholePool };
  for await (last of learn(course, purchases)) {
    if (options.compare && exam)
      readings.push({ labels: last.labels, tokens: last.tokens, score: exam.score(await last.heads(), target) });
  }
  const least = options.labelTokens === undefined ? 0 : purchases.leastReserve(pool.examples);
  const fix = `Raise --label-tokens${parseLabeller(teacher.spec).kind.startsWith("judge") ? "" : ", or lower --max-tokens"}.`;
  if (!last) throw new InputError("bad-option", `One label by ${teacher.spec} may take ${least} tokens. ${fix}`);
  const left = mostTokens - purchases.tokens;
  const isHeldBack = purchases.made.length < mostLabels && least > left && left > purchases.tokens;
  const warnings = isHeldBack
    ? [`${left} of --label-tokens are unspent, as one more label may take ${least}. ${fix}`]
    : [];
  return { purchases, heads: await last.heads(), readings, warnings };
}

/** `runs` are those of its first seeds that have been made already. */
async function curveFor(bench: Bench, teacher: Teacher, selection: Selection, runs: Lesson[] = []): Promise<Curve> {
  const { seed, seeds } = bench.options;
  while (runs.length < seeds) runs.push(await teach(bench, teacher, selection, seed + runs.length));
  const curve = curveOf(
    { labeller: teacher.spec, unit: teacher.labeller.unit },
    selection,
    runs.map(({ readings }) => readings),
  );
  const { estimated } = totalOf(runs.flatMap(({ purchases }) => purchases.made));
  return { ...curve, ...(estimated && { estimated }) };
}

/** `first` is the run that made the probe, which need not be repeated. */
export async function compare(bench: Bench, teachers: readonly Teacher[], first: Lesson): Promise<Curve[]> {
  const [teacher, ...others] = teachers as [Teacher, ...Teacher[]];
  const shared: Bench = { ...bench, onWholePool: new Map() };
  // It goes first, so that its score does not depend on the order in which a selection bought the labels.
  const whole = await curveFor(shared, teacher, "all");
  const active = await curveFor(shared, teacher, bench.options.selection ?? "active", [first]);
  const curves = [active, await curveFor(shared, teacher, "random"), whole];
  for (const other of others) curves.push(await curveFor(bench, other, "all"));
  return curves;
}
