import type { HeldOut } from "../eval/tuning/held-out.js";
import type { Tuning } from "../eval/tuning/tune.js";
import type { Interval } from "../stats/interval.js";
import { POLICY_SIGNALS } from "../strategies/auto/policy.js";
import { percent, signed, whole } from "../support/format.js";
import { printable } from "../support/printable.js";
import { columns, labelled } from "./format.js";

function range({ value, low, high }: Interval, scale: number, digits: number): string {
  return `${signed(scale * value, digits)} (${signed(scale * low, digits)} to ${signed(scale * high, digits)})`;
}

function accuracyTable({ accuracy, tokens, rivals }: HeldOut, samples: number): string {
  const named = [
    ["A plain vote at equal tokens", rivals.equalVote],
    [`cons@${samples}`, rivals.fullVote],
    ["auto, untuned", rivals.untuned],
  ] as const;
  return columns([
    ["Held out", "Accuracy", "Tokens", "Points that the policy gains (95% interval)"],
    ["auto, tuned", percent(accuracy.value), whole(tokens), ""],
    ...named.map(([name, one]) => [name, percent(one.accuracy), whole(one.tokens), range(one.gain, 100, 1)]),
  ]);
}

function calibrationTable({ calibration }: HeldOut): string {
  if (!calibration) return "Every answer rested on one sample, and so had no confidence.";
  const named = [
    ["A constant", calibration.constant],
    ["The share of the vote", calibration.voteShare],
  ] as const;
  return columns([
    ["Confidence", "Calibration error", "Brier score", "Above the policy's by"],
    ["auto, tuned", calibration.error.toFixed(3), calibration.brier.toFixed(3), ""],
    ...named.map(([name, { error, brier, gain }]) => [name, error.toFixed(3), brier.toFixed(3), range(gain, 1, 3)]),
  ]);
}

export function showTuning(
  { policy, tunedOn, questions, samples, folds, shuffles, signals, heldOut, warnings }: Tuning,
  out: string,
): string {
  const weights = POLICY_SIGNALS.filter((name) => signals.includes(name)).map(
    (name) => `${name} ${signed(policy.weights[name], 2)}`,
  );
  return [
    `${whole(questions)} questions in ${folds} folds, ${shuffles} shuffles. Each was answered by a policy fitted without it.`,
    accuracyTable(heldOut, samples),
    calibrationTable(heldOut),
    labelled([
      ["Model", printable(tunedOn.models.join(", ") || "(not named)")],
      ["Effort", `${policy.effort}, with at most ${policy.samples} samples`],
      ["Weights", weights.join(", ")],
      ...warnings.map((warning) => ["Warning", printable(warning)] as const),
      ["Policy", `${printable(out)}; give it to ask, serve or eval as --policy`],
    ]),
  ].join("\n\n");
}
