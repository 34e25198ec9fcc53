/** Turns labelled solutions into trained heads. */
import { mean } from "../../stats/mean.js";
import { seedFor } from "../../support/digest.js";
import { type Random, randomStream } from "../../support/random.js";
import type { ProbeTarget } from "../../verifiers/probe/probe-file.js";
import type { SolutionRecord } from "../data/solution.js";
import type { SolutionVerdict } from "../labelling/labeller.js";
import { problemKey } from "../problem-key.js";
import { fitHeads } from "./fit.js";
import { bestShift } from "./threshold.js";

/**
 * Each pair of heads leaves out one fold of the questions, which gives out-of-fold predictions with no extra training.
 */
const FOLDS = 8;

export interface TrainingExample {
  solution: SolutionRecord;
  /** Scaled features, one row a step. */
  rows: Float32Array[];
}

export interface LabelledExample {
  example: TrainingExample;
  verdict: SolutionVerdict;
}

export interface EnsembleSettings {
  /** An even number. */
  heads: number;
  diversity: number;
  target: ProbeTarget;
  seed: number;
  signal?: AbortSignal | undefined;
}

function normal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

/**
 * The random weights that each head is regularised towards. They are antithetic pairs, so that they add no noise to the
 * mean.
 */
function anchorsOf({ heads, diversity, seed }: EnsembleSettings, length: number): Float32Array[] {
  const random = randomStream(seedFor(seed, "anchors"));
  return Array.from({ length: heads / 2 }, () =>
    Float32Array.from({ length }, () => normal(random) / Math.sqrt(diversity)),
  ).flatMap((anchor) => [anchor, anchor.map((value) => -value)]);
}

/** 1 before the first error and 0 at it; later steps are left out. A wrong outcome marks every step. */
export function stepLabels(verdict: SolutionVerdict, steps: number): number[] {
  if (verdict === "wrong") return Array.from({ length: steps }, () => 0);
  return Array.from({ length: verdict < 0 ? steps : verdict + 1 }, (_, step) => Number(step !== verdict));
}

/**
 * The last labelled step has weight 1. With outcome targets the earlier steps share another 1. With step targets they
 * have 1 each, or 0 where only the final answer is known to be wrong.
 */
function sampleWeightOf(step: number, steps: number, target: ProbeTarget, verdict: SolutionVerdict): number {
  if (step === steps - 1) return 1;
  return target === "outcome" ? 1 / (steps - 1) : Number(verdict !== "wrong");
}

/** One vector of weights a head, for scaled features of this length. */
export async function trainHeads(
  labelled: readonly LabelledExample[],
  length: number,
  settings: EnsembleSettings,
): Promise<Float32Array[]> {
  const { target, seed } = settings;
  const folds = Math.min(FOLDS, settings.heads / 2);
  const leavesOut = (head: number, fold: number): boolean => folds > 1 && (head >> 1) % folds === fold;
  let next = 0;
  const solutions = labelled.map(({ example, verdict }) => {
    const fold = seedFor(seed, "fold", problemKey(example.solution.question)) % folds;
    const steps = stepLabels(verdict, example.rows.length).map((label, step, all) => ({
      ...{ label, fold, place: next++ },
      ...{ row: example.rows[step] as Float32Array, sampleWeight: sampleWeightOf(step, all.length, target, verdict) },
    }));
    return { steps, hasError: verdict !== -1, verdict, dataset: example.solution.dataset };
  });
  const steps = solutions.flatMap((solution) => solution.steps);
  const heads = anchorsOf(settings, length).map((anchor, head) => ({
    anchor,
    sampleWeight: Float32Array.from(steps, ({ fold, sampleWeight }) => (leavesOut(head, fold) ? 0 : sampleWeight)),
  }));
  const targets = Float32Array.from(steps, ({ label }) => label);
  const fitted = await fitHeads(
    { rows: steps.map(({ row }) => row), targets, heads, l2Strength: settings.diversity },
    settings.signal,
  );
  const trained = fitted.map(({ weights }) => weights);
  if (target === "outcome") return trained;

  const outOfFoldLogit = ({ fold, place }: (typeof steps)[number]): number =>
    mean(fitted.filter((_, head) => folds === 1 || leavesOut(head, fold)).map(({ logits }) => logits[place] as number));
  // The threshold is fitted only on datasets with step labels.
  const locating = new Set(
    solutions.flatMap(({ verdict, dataset }) => (verdict !== "wrong" && verdict >= 0 ? [dataset] : [])),
  );
  const located = solutions.filter(({ verdict, dataset }) => verdict !== "wrong" && locating.has(dataset));
  const shift = bestShift(located.map(({ steps, hasError }) => ({ logits: steps.map(outOfFoldLogit), hasError })));
  for (const weights of trained) weights[length - 1] = (weights[length - 1] as number) + shift;
  return trained;
}
