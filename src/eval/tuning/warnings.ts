/** Where a tuned policy misses its target, or its figures may mislead. */

import type { Policy } from "../../strategies/auto/policy.js";
import { percent, whole } from "../../support/format.js";
import type { TuningCase } from "./cases.js";
import type { FittedPolicy, TuningTarget } from "./fit.js";
import type { HeldOut } from "./held-out.js";

const ENOUGH_QUESTIONS = 100;
/** The share of questions that may have fewer samples than the policy takes, before that is worth a warning. */
const MAX_SMALL_POOLS = 0.1;

/** A warning if the policy misses its target even on the questions that it was fitted to. */
export function missOf({ accuracy, tokens }: FittedPolicy, target: TuningTarget): string | undefined {
  if (target.tokens !== undefined && tokens > target.tokens) {
    return `One sample takes ${whole(tokens)} tokens, which is over the budget of ${whole(target.tokens)}. The policy takes one; lower --max-tokens to spend less.`;
  }
  if (target.accuracy === undefined || accuracy >= target.accuracy) return undefined;
  return `The highest effort reaches ${percent(accuracy)}, short of ${percent(target.accuracy)}. The policy has that effort; more samples or a stronger model may close the gap.`;
}

/** A warning if the policy meets its target on the training questions but misses it on held-out ones. */
export function shortfallOf(
  heldOut: Pick<HeldOut, "accuracy" | "tokens">,
  { accuracy, tokens }: TuningTarget,
): string | undefined {
  const start = "The target was met on the questions that it was fitted to, but held-out ones";
  if (tokens !== undefined && Math.round(heldOut.tokens) > tokens) {
    return `${start} took ${whole(heldOut.tokens)} tokens. Lower --tokens for a margin.`;
  }
  if (accuracy === undefined || heldOut.accuracy.value >= accuracy) return undefined;
  return `${start} reached ${percent(heldOut.accuracy.value)}. Raise --accuracy for a margin.`;
}

export function modelWarningOf(cases: readonly TuningCase[], given: string | undefined): string | undefined {
  const models = new Set(cases.map(({ replayer }) => replayer.modelNames[0] ?? given));
  if (models.has(undefined)) {
    return "A pool names no model, so the policy cannot tell that one from another. Name it with --model.";
  }
  if (models.size === 1) return undefined;
  return `The confidence is fitted to ${models.size} models together, and may be off for each. Tune them apart.`;
}

export function roughnessOf(questions: number): string | undefined {
  if (questions >= ENOUGH_QUESTIONS) return undefined;
  return `With ${questions} questions the figures are rough, and chance alone lifts the calibration error.`;
}

export function tuningWarnings(cases: readonly TuningCase[], questions: number, policy: Policy): string[] {
  const isWorded = new Set(cases.map(({ replayer }) => replayer.task.question !== ""));
  const allScore = (mark: number): boolean =>
    cases.every(({ replayer, marks }) => replayer.samples.every((sample) => marks.of(sample) === mark));
  const small = cases.filter(({ replayer }) => replayer.samples.length < policy.samples).length;
  return [
    allScore(0) &&
      "No sample is right, so there was nothing to fit. Check the gold answers, --answer-type and --scorer.",
    allScore(1) && "Every sample is right, so the policy has seen no error to learn from. Add harder questions.",
    small > MAX_SMALL_POOLS * cases.length &&
      `The policy may take ${policy.samples} samples, and ${percent(small / cases.length, 0)} of the questions have fewer. Live, it will spend more than is shown here.`,
    roughnessOf(questions),
    isWorded.size > 1 &&
      "Only some pools hold their questions' wording, so a question in both kinds may lie in two folds.",
    ...new Set(cases.flatMap(({ replayer }) => [...replayer.warnings])),
  ].filter((caution) => typeof caution === "string");
}
