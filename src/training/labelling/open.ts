import { setMaxListeners } from "node:events";
import { consensusOf } from "./consensus.js";
import { judgeLabeller } from "./judges.js";
import { existing, mixed, outcome } from "./known.js";
import type { Labeller, LabellerSettings } from "./labeller.js";
import { rolloutLabeller } from "./rollouts.js";
import { parseLabeller } from "./spec.js";

/** Loads the models that it needs, and no others. Labels that are asked for at once share the model's batches. */
export async function openLabeller(spec: string, settings: LabellerSettings): Promise<Labeller> {
  const { kind, rollouts, judges } = parseLabeller(spec);
  if (settings.signal) setMaxListeners(0, settings.signal);
  switch (kind) {
    case "existing":
      return existing;
    case "outcome":
      return outcome;
    case "mixed":
      return mixed;
    case "judge":
    case "judges":
      return judgeLabeller(judges, settings);
    case "rollouts":
    case "bisect":
      return rolloutLabeller(kind, rollouts, settings);
    case "consensus":
      return consensusOf(await judgeLabeller(judges, settings), await rolloutLabeller("rollouts", rollouts, settings));
  }
}
