/** Labellers that need no model: they read the file's step labels, or grade the final answer. */
import { gradeResponse } from "../../answers/grade.js";
import { InputError, ThinkfoldError } from "../../support/errors.js";
import { quote } from "../../support/suggest.js";
import { rightAnswersOf, type SolutionRecord } from "../data/solution.js";
import type { Labeller, SolutionVerdict } from "./labeller.js";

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

function labelOf(solution: SolutionRecord): SolutionVerdict {
  if (solution.label !== undefined) return solution.label;
  throw missingColumn("existing", solution, "a label on each solution", "Add a label column, or use another labeller.");
}

function outcomeOf(solution: SolutionRecord): SolutionVerdict {
  if ((solution.correct ?? solution.gold) !== undefined) return isAnswerCorrect(solution) ? -1 : "wrong";
  throw missingColumn("outcome", solution, "each question's right answer", "Add an answer column, or use a judge.");
}

/** `verdictOf` throws for a solution that lacks what it reads, so it serves as the check too. */
function free(id: string, verdictOf: (solution: SolutionRecord) => SolutionVerdict): Labeller {
  const label: Labeller["label"] = async (solution) => ({ verdict: verdictOf(solution), tokens: 0, promptTokens: 0 });
  return { id, unit: "labels", check: verdictOf, maxTokens: () => 0, label };
}

export const existing = free("existing", labelOf);
export const outcome = free("outcome", outcomeOf);
export const mixed = free("mixed", (solution) => solution.label ?? outcomeOf(solution));
