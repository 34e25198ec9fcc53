/** One run of training: choose some solutions, buy their labels, train, and again until the budget is spent. */

import { seedFor } from "../support/digest.js";
import { randomStream, shuffled } from "../support/random.js";
import type { Selection } from "./defaults.js";
import { chooseDiversely } from "./diverse-selection.js";
import { type EnsembleSettings, trainHeads } from "./ensemble/ensemble.js";
import type { Predictor } from "./ensemble/predictor.js";
import type { Purchases } from "./purchases.js";
import { chooseActively, examined, type SelectionRules } from "./selection.js";

const FIRST_ROUND = 16;
const ROUNDS_A_DOUBLING = 3;

export interface Course extends EnsembleSettings, SelectionRules {
  pool: Predictor;
  /** Of a row of scaled features. */
  length: number;
  selection: Selection;
  mostLabels: number;
  /** Heads that were trained on all of this labeller's labels, by seed. Every selection ends on the same ones. */
  onWholePool?: Map<number, Promise<Float32Array[]>> | undefined;
}

export interface TrainingRound {
  labels: number;
  tokens: number;
  /** Trains on the labels so far, at most once. Good until the next round is asked for. */
  heads(): Promise<Float32Array[]>;
}

/** How many labels are held after each round. It depends on the pool alone, so a larger budget only adds rounds. */
export function roundEnds(solutions: number): number[] {
  const ends = [solutions];
  for (let round = 1; ; round++) {
    const end = Math.floor(solutions / 2 ** (round / ROUNDS_A_DOUBLING));
    if (end < FIRST_ROUND) return ends;
    ends.unshift(end);
  }
}

export async function* learn(course: Course, purchases: Purchases): AsyncGenerator<TrainingRound> {
  const { pool, selection, mostLabels, target } = course;
  const random = randomStream(seedFor(course.seed, "selection"));
  const order = shuffled([...pool.examples.entries()], random);
  let round: TrainingRound | undefined;
  for (const end of selection === "all" ? [order.length] : roundEnds(order.length)) {
    const count = Math.min(end, mostLabels) - purchases.made.length;
    const bought = new Set(purchases.made.map(({ example }) => example));
    const open = order.filter(([, example]) => !bought.has(example) && purchases.canAfford(example));
    if (count <= 0 || open.length === 0) return;

    // Untrained heads know nothing, so the first round is the same for every selection.
    const opinions = round && selection !== "random" ? pool.opinions(await round.heads()) : undefined;
    const items = open.map(([place, example]) => {
      const steps = opinions?.[place] ?? [];
      const { rows } = example;
      return target === "step"
        ? { example, rows, steps: examined(steps) }
        : { example, rows: rows.slice(-1), steps: steps.slice(-1) };
    });
    const choose = (): typeof items =>
      selection === "diverse" ? chooseDiversely(items, count, random) : chooseActively(items, count, course, random);
    const chosen = opinions ? choose() : items.slice(0, count);
    if (chosen.length === 0) return;
    await purchases.buy(chosen.map(({ example }) => example));

    const { labelled } = purchases;
    const isWhole = purchases.made.length === order.length;
    const trained = (isWhole && course.onWholePool) || new Map<number, Promise<Float32Array[]>>();
    round = {
      labels: purchases.made.length,
      tokens: purchases.tokens,
      heads: () => {
        const heads = trained.get(course.seed) ?? trainHeads(labelled, course.length, course);
        trained.set(course.seed, heads);
        return heads;
      },
    };
    yield round;
  }
}
