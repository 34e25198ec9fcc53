import { setMaxListeners } from "node:events";
import { judgeLabeller } from "./judges.js";
import { existing, mixed, outcome } from "./known.js";
import { type Labeller, type LabellerSettings, totalCostOf } from "./labeller.js";
import { rolloutLabeller } from "./rollouts.js";
import { parseLabeller } from "./spec.js";

/**
 * Keeps a label only where a judge and rollouts put the first error in the same place, as for Qwen2.5-Math-PRM (Zhang
 * et al., 2025, arXiv 2501.07301). We skip the rollouts where the judge's reply cannot be read.
 */
export function consensusOf(judge: Labeller, rollouts: Labeller): Labeller {
  return {
    id: `consensus of ${judge.id} and ${rollouts.id}`,
    unit: "tokens",
    check: rollouts.check,
    maxTokens: (solution) => judge.maxTokens(solution) + rollouts.maxTokens(solution),
    async label(solution) {
      rollouts.check(solution);
      const judged = await judge.label(solution);
      if (judged.verdict === null) return judged;
      const rolled = await rollouts.label(solution);
      return { verdict: judged.verdict === rolled.verdict ? judged.verdict : null, ...totalCostOf([judged, rolled]) };
    },
  };
}

/** Loads the models that it needs, and no others. Labels that are asked for at once share the model's batches. */
export async function openLabeller(spec: string, settings: LabellerSettings): Promise<Labeller> {
  const { kind, rollouts, judges } = parseLabeller(spec);
  if (settings.signal) setMaxListeners(0, settings.signal);
  if (kind === "judge" || kind === "judges") return judgeLabeller(judges, settings);
  if (kind === "rollouts" || kind === "bisect") return rolloutLabeller(kind, rollouts, settings);
  if (kind !== "consensus") return { existing, outcome, mixed }[kind];
  return consensusOf(await judgeLabeller(judges, settings), await rolloutLabeller("rollouts", rollouts, settings));
}
