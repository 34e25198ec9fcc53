/** The active-learning loop: select solutions, label them, retrain, and repeat until the budget is spent. */

import { seedFor } from "../../support/digest.js";
import { randomStream, shuffled } from "../../support/random.js";
import { type EnsembleSettings, trainHeads } from "../ensemble/ensemble.js";
import type { Predictor } from "../ensemble/predictor.js";
import type { LabelBudget } from "../labelling/label-budget.js";
import type { Selection } from "../option-rows.js";
import { chooseDiversely } from "./diversity.js";
import { chooseActively, type SelectionRules, upToFirstError } from "./uncertainty.js";

const FIRST_ROUND = 16;
const ROUNDS_PER_DOUBLING = 3;

export interface LearningSettings extends EnsembleSettings, SelectionRules {
  pool: Predictor;
  /** The length of a row of scaled features. */
  length: number;
  selection: Selection;
  maxLabels: number;
  /** Caches, by seed, the heads trained on the whole pool, on which every selection method ends. */
  onWholePool?: Map<number, Promise<Float32Array[]>> | undefined;
}

export interface TrainingRound {
  labels: number;
  tokens: number;
  /** Trains on the labels so far, on the first call only. Valid until the next round starts. */
  heads(): Promise<Float32Array[]>;
}

/** How many labels are held after each round. It depends on the pool alone, so a larger budget only adds rounds. */
export function roundEnds(solutions: number): number[] {
  const ends = [solutions];
  for (let round = 1; ; round++) {
    const end = Math.floor(solutions / 2 ** (round / ROUNDS_PER_DOUBLING));
    if (end < FIRST_ROUND) return ends;
    ends.unshift(end);
  }
}

export async function* learnActively(
  settings: LearningSettings,
  labelBudget: LabelBudget,
): AsyncGenerator<TrainingRound> {
  const { pool, selection, maxLabels, target } = settings;
  const random = randomStream(seedFor(settings.seed, "selection"));
  const order = shuffled([...pool.examples.entries()], random);
  let round: TrainingRound | undefined;
  for (const end of selection === "all" ? [order.length] : roundEnds(order.length)) {
    const count = Math.min(end, maxLabels) - labelBudget.acquired.length;
    const acquired = new Set(labelBudget.acquired.map(({ example }) => example));
    const open = order.filter(([, example]) => !acquired.has(example) && labelBudget.canAfford(example));
    if (count <= 0 || open.length === 0) return;

    // Untrained heads know nothing, so the first round is the same for every selection.
    const predictions = round && selection !== "random" ? pool.predictions(await round.heads()) : undefined;
    const items = open.map(([place, example]) => {
      const steps = predictions?.[place] ?? [];
      const { rows } = example;
      return target === "step"
        ? { example, rows, steps: upToFirstError(steps) }
        : { example, rows: rows.slice(-1), steps: steps.slice(-1) };
    });
    const choose = (): typeof items =>
      selection === "diverse" ? chooseDiversely(items, count, random) : chooseActively(items, count, settings, random);
    const chosen = predictions ? choose() : items.slice(0, count);
    if (chosen.length === 0) return;
    await labelBudget.acquire(chosen.map(({ example }) => example));

    const { labelled } = labelBudget;
    const isWhole = labelBudget.acquired.length === order.length;
    const trained = (isWhole && settings.onWholePool) || new Map<number, Promise<Float32Array[]>>();
    round = {
      labels: labelBudget.acquired.length,
      tokens: labelBudget.tokens,
      heads: () => {
        const heads = trained.get(settings.seed) ?? trainHeads(labelled, settings.length, settings);
        trained.set(settings.seed, heads);
        return heads;
      },
    };
    yield round;
  }
}
