import type { HeldOut } from "../eval/tuning/held-out.js";
import type { Tuning } from "../eval/tuning/tune.js";
import type { ChoiceFigures, LabelTuning } from "../eval/tuning/tune-labels.js";
import type { TunedPolicy } from "../eval/tuning/tune-policy.js";
import type { Interval } from "../stats/interval.js";
import { POLICY_SIGNALS } from "../strategies/auto/policy.js";
import { percent, signed, whole } from "../support/format.js";
import { printable } from "../support/printable.js";
import { columns, labelled } from "./format.js";

const MAX_OFFSETS_SHOWN = 8;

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

function labelTable({ heldOut: { before, after, gain } }: LabelTuning): string {
  const within = ({ value, low, high }: Interval, show: (value: number) => string): string =>
    `${show(value)} (${show(low)} to ${show(high)})`;
  const fixed = (value: number): string => value.toFixed(3);
  const cells = ({ accuracy, calibrationError, brier }: ChoiceFigures): string[] => [
    within(accuracy, percent),
    within(calibrationError, fixed),
    within(brier, fixed),
  ];
  return columns([
    ["Held out (95% intervals)", "Accuracy", "Calibration error", "Brier score"],
    ["direct, untuned", ...cells(before)],
    ["direct, tuned", ...cells(after)],
    ["Better by", range(gain.accuracy, 100, 1), "", range(gain.brier, 1, 3)],
  ]);
}

/** The largest first. */
function offsetsOf({ correction: { scale, bias } }: LabelTuning): string {
  const offsets = Object.entries(bias)
    .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a))
    .map(([label, offset]) => `${printable(label)} ${signed(offset, 2)}`);
  const hidden = offsets.splice(MAX_OFFSETS_SHOWN).length;
  return `scale ${scale}; offsets ${offsets.join(", ")}${hidden > 0 ? ` and ${hidden} more` : ""}`;
}

function autoTables({ questions, samples, folds, shuffles, heldOut }: Tuning): string[] {
  return [
    `${whole(questions)} questions in ${folds} folds, ${shuffles} shuffles. Each was answered by a policy fitted without it.`,
    accuracyTable(heldOut, samples),
    calibrationTable(heldOut),
  ];
}

function autoRows({ policy, signals }: Tuning): [string, string][] {
  const weights = POLICY_SIGNALS.filter((name) => signals.includes(name)).map(
    (name) => `${name} ${signed(policy.weights[name], 2)}`,
  );
  return [
    ["Effort", `${policy.effort}, with at most ${policy.samples} samples`],
    ["Weights", weights.join(", ")],
  ];
}

export function showTuning({ file, auto, labels }: TunedPolicy, warnings: readonly string[], out: string): string {
  const dealt = ({ questions, folds }: LabelTuning): string =>
    `${whole(questions)} questions in ${folds} folds. Each had its choices corrected by a fit without it.`;
  return [
    ...(auto ? autoTables(auto) : []),
    ...(labels ? [dealt(labels), labelTable(labels)] : []),
    labelled([
      ["Model", printable(file.tunedOn?.models.join(", ") || "(not named)")],
      ...(auto ? autoRows(auto) : []),
      ...(labels ? [["Choices", offsetsOf(labels)] as const] : []),
      ...warnings.map((warning) => ["Warning", printable(warning)] as const),
      ["Policy", `${printable(out)}; give it to ask, serve or eval as --policy`],
    ]),
  ].join("\n\n");
}
