/** A labeller and a way of selecting, run to the end of the budget; and every such run that `--compare` asks for. */
import { InputError } from "../core/errors.js";
import { Counter } from "../eval/progress.js";
import { curveOf, type Reading } from "./compare.js";
import type { Curve } from "./curves.js";
import type { Selection } from "./defaults.js";
import type { Predictor } from "./ensemble/predictor.js";
import type { Exam } from "./exam.js";
import { learn, type Round } from "./learn.js";
import type { Settled, Workshop } from "./options.js";
import { Purchases } from "./purchases.js";
import { budgetOf, type Teacher } from "./teachers.js";

interface Bench {
  options: Settled;
  workshop: Workshop;
  pool: Predictor;
  length: number;
  exam: Exam | undefined;
}

interface Lesson {
  purchases: Purchases;
  heads: Float32Array[];
  readings: Reading[];
}

export async function teach(bench: Bench, teacher: Teacher, selection: Selection, seed: number): Promise<Lesson> {
  const { options, pool, length, exam } = bench;
  const { signal, onEvent } = bench.workshop;
  const { target } = teacher;
  const mostLabels =
    selection === "all" ? pool.examples.length : budgetOf(teacher, options, pool.examples.length).labels;
  onEvent?.({
    type: "stage",
    text: `Labelling by ${teacher.spec}: ${selection} selection, seed ${seed}`,
    counted: "solutions",
  });
  const counter = teacher.labeller.unit === "tokens" ? new Counter(mostLabels, onEvent) : undefined;
  const mostTokens = options.labelTokens ?? Number.POSITIVE_INFINITY;
  const purchases = new Purchases(teacher.labeller, mostTokens, signal, () => counter?.question(true));
  const readings: Reading[] = [];
  let last: Round | undefined;
  for await (last of learn({ ...options, pool, length, selection, mostLabels, target, seed, signal }, purchases)) {
    if (options.compare && exam)
      readings.push({ labels: last.labels, tokens: last.tokens, score: exam.score(await last.heads(), target) });
  }
  if (!last) {
    const least = pool.examples.reduce(
      (low, { worked }) => Math.min(low, teacher.labeller.mostTokens(worked)),
      Number.POSITIVE_INFINITY,
    );
    throw new InputError("bad-option", `One label by ${teacher.spec} may take ${least} tokens. Raise --label-tokens.`);
  }
  return { purchases, heads: await last.heads(), readings };
}

export function checkLearnable({ made }: Purchases, { spec }: Teacher): void {
  const kinds = new Set(made.flatMap(({ verdict }) => (verdict === null ? [] : verdict === -1)));
  if (kinds.size === 2) return;
  const [problem, fix] =
    kinds.size === 0
      ? ["gave no label that could be used", "Use a stronger judge, or rollouts."]
      : [
          `found every one ${kinds.has(true) ? "right" : "wrong"}`,
          "Add solutions of the other kind, or raise the budget.",
        ];
  throw new InputError(
    "bad-file",
    `For ${made.length} solutions, ${spec} ${problem}, so there is nothing to learn. ${fix}`,
  );
}

/** `first` is the run that made the probe, which need not be repeated. */
export async function compare(bench: Bench, teachers: readonly Teacher[], first: Lesson): Promise<Curve[]> {
  const { seed, seeds } = bench.options;
  const curves: Curve[] = [];
  for (const [place, teacher] of teachers.entries()) {
    for (const selection of place === 0 ? (["active", "random", "all"] as const) : (["all"] as const)) {
      const runs: Reading[][] = selection === "active" ? [first.readings] : [];
      while (runs.length < seeds) runs.push((await teach(bench, teacher, selection, seed + runs.length)).readings);
      curves.push(curveOf({ labeller: teacher.spec, unit: teacher.labeller.unit }, selection, runs));
    }
  }
  return curves;
}
