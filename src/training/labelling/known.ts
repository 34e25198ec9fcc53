/** Labellers that need no model: they read the file's step labels, or grade the final answer. */
import { gradeResponse } from "../../answers/grade.js";
import { InputError, ThinkfoldError } from "../../support/errors.js";
import { quote } from "../../support/suggest.js";
import {
  type Labeller,
  rightAnswersOf,
  type SolutionRecord,
  type SolutionVerdict,
  type StepLabel,
} from "../data/solution.js";

export function missingColumn(labeller: string, { question }: SolutionRecord, what: string, fix: string): InputError {
  return new InputError("bad-file", `The labeller ${labeller} needs ${what}, and ${quote(question)} has none. ${fix}`);
}

/** Skips a solution that is too long for the model, so that it does not end the whole run. */
export function nullIfTooLong(error: unknown): null {
  if (error instanceof ThinkfoldError && error.code === "prompt-too-long") return null;
  throw error;
}

export function isAnswerCorrect(solution: SolutionRecord): boolean {
  const { correct, steps, delimiter, format } = solution;
  return correct ?? rightAnswersOf(solution).some((gold) => gradeResponse(steps.join(delimiter), gold, format).correct);
}

const outcomeOf = (solution: SolutionRecord): SolutionVerdict => (isAnswerCorrect(solution) ? -1 : "wrong");

function free(
  id: string,
  check: Labeller["check"],
  verdictOf: (solution: SolutionRecord) => SolutionVerdict,
): Labeller {
  const label = async (solution: SolutionRecord): Promise<StepLabel> => {
    check(solution);
    return { verdict: verdictOf(solution), tokens: 0, promptTokens: 0 };
  };
  return { id, unit: "labels", check, maxTokens: () => 0, label };
}

export const existing: Labeller = free(
  "existing",
  (solution) => {
    if (solution.label !== undefined) return;
    throw missingColumn(
      "existing",
      solution,
      "a label on each solution",
      "Add a label column, or use another labeller.",
    );
  },
  ({ label }) => label as number,
);

export const outcome: Labeller = free(
  "outcome",
  (solution) => {
    if (solution.correct !== undefined || solution.gold !== undefined) return;
    throw missingColumn("outcome", solution, "each question's right answer", "Add an answer column, or use a judge.");
  },
  outcomeOf,
);

export const mixed: Labeller = free(
  "mixed",
  (solution) => solution.label ?? outcome.check(solution),
  (solution) => solution.label ?? outcomeOf(solution),
);
