/** Labels that need no model: those in the file, and the final answer's mark. */
import { gradeResponse } from "../../answers/grade.js";
import { InputError, ThinkfoldError } from "../../support/errors.js";
import { quote } from "../../support/suggest.js";
import { type Labeller, rightAnswersOf, type SolutionVerdict, type StepLabel, type Worked } from "../worked.js";

export function lacking(labeller: string, { question }: Worked, what: string, fix: string): InputError {
  return new InputError("bad-file", `The labeller ${labeller} needs ${what}, and ${quote(question)} has none. ${fix}`);
}

/** No retry would help, so one long solution must not end a whole run. */
export function nullIfTooLong(error: unknown): null {
  if (error instanceof ThinkfoldError && error.code === "prompt-too-long") return null;
  throw error;
}

export function endsRight(worked: Worked): boolean {
  const { correct, steps, delimiter, format } = worked;
  return correct ?? rightAnswersOf(worked).some((gold) => gradeResponse(steps.join(delimiter), gold, format).correct);
}

const outcomeOf = (worked: Worked): SolutionVerdict => (endsRight(worked) ? -1 : "wrong");

function free(id: string, check: Labeller["check"], verdictOf: (worked: Worked) => SolutionVerdict): Labeller {
  const label = async (worked: Worked): Promise<StepLabel> => {
    check(worked);
    return { verdict: verdictOf(worked), tokens: 0, promptTokens: 0 };
  };
  return { id, unit: "labels", check, mostTokens: () => 0, label };
}

export const existing: Labeller = free(
  "existing",
  (worked) => {
    if (worked.label !== undefined) return;
    throw lacking("existing", worked, "a label on each solution", "Add a label column, or use another labeller.");
  },
  ({ label }) => label as number,
);

export const outcome: Labeller = free(
  "outcome",
  (worked) => {
    if (worked.correct !== undefined || worked.gold !== undefined) return;
    throw lacking("outcome", worked, "each question's right answer", "Add an answer column, or use a judge.");
  },
  outcomeOf,
);

export const mixed: Labeller = free(
  "mixed",
  (worked) => worked.label ?? outcome.check(worked),
  (worked) => worked.label ?? outcomeOf(worked),
);
