/** Whether the labels that were bought can teach anything. */
import { InputError } from "../support/errors.js";
import type { Teacher } from "./teachers.js";
import type { StepLabel } from "./worked.js";

/** After this many purchases without a label, the rest of the budget is not spent. */
const MAX_IN_VAIN = 32;

function nothingToLearn(problem: string, fix: string): InputError {
  return new InputError("bad-file", `${problem}, so there is nothing to learn. ${fix}`);
}

function noLabels({ spec }: Teacher, tries: number): InputError {
  return nothingToLearn(
    `The labeller ${spec} gave no label that could be used (0 of ${tries})`,
    "Use a stronger judge, one with a longer context, or another labeller.",
  );
}

/** To be called with each label as it arrives. */
export function watchForLabels(teacher: Teacher): (label: StepLabel) => void {
  let [tries, hasLabel] = [0, false];
  return ({ verdict }) => {
    hasLabel ||= verdict !== null;
    if (++tries >= MAX_IN_VAIN && !hasLabel) throw noLabels(teacher, tries);
  };
}

export function checkLearnable(labels: readonly StepLabel[], teacher: Teacher, solutions: number): void {
  const areRight = labels.flatMap(({ verdict }) => (verdict === null ? [] : verdict === -1));
  if (areRight.length === 0) throw noLabels(teacher, labels.length);
  if (new Set(areRight).size === 2) return;
  const [kind, other, questions] = areRight[0] ? ["right", "wrong", "harder"] : ["wrong", "right", "easier"];
  throw nothingToLearn(
    `Every solution that ${teacher.spec} labelled is ${kind} (${areRight.length} of ${solutions})`,
    `${labels.length < solutions ? "Raise the budget, or add" : "Add"} ${other} solutions or ${questions} questions.`,
  );
}
