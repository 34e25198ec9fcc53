/** Checks that the acquired labels can train a classifier: there are some, and both classes occur. */
import { InputError } from "../../support/errors.js";
import type { StepLabel } from "./labeller.js";
import type { TrainingLabeller } from "./plan.js";

/** Labelling stops if this many attempts give no usable label at all. */
const MAX_EMPTY_LABELS = 32;

function nothingToLearn(problem: string, fix: string): InputError {
  return new InputError("bad-file", `${problem}, so there is nothing to learn. ${fix}`);
}

function noLabels({ spec }: TrainingLabeller, tries: number): InputError {
  return nothingToLearn(
    `The labeller ${spec} gave no label that could be used (0 of ${tries})`,
    "Use a stronger judge, one with a longer context, or another labeller.",
  );
}

/** To be called with each label as it arrives. */
export function watchForLabels(labeller: TrainingLabeller): (label: StepLabel) => void {
  let [tries, hasLabel] = [0, false];
  return ({ verdict }) => {
    hasLabel ||= verdict !== null;
    if (++tries >= MAX_EMPTY_LABELS && !hasLabel) throw noLabels(labeller, tries);
  };
}

export function checkLearnable(labels: readonly StepLabel[], labeller: TrainingLabeller, solutions: number): void {
  const areRight = labels.flatMap(({ verdict }) => (verdict === null ? [] : verdict === -1));
  if (areRight.length === 0) throw noLabels(labeller, labels.length);
  if (new Set(areRight).size === 2) return;
  const [kind, other, questions] = areRight[0] ? ["right", "wrong", "harder"] : ["wrong", "right", "easier"];
  throw nothingToLearn(
    `Every solution that ${labeller.spec} labelled is ${kind} (${areRight.length} of ${solutions})`,
    `${labels.length < solutions ? "Raise the budget, or add" : "Add"} ${other} solutions or ${questions} questions.`,
  );
}
