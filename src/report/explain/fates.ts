/** Each candidate's scores and fate in words, for the terminal and the page alike. */
import type { Candidate, Result } from "../../runtime/result.js";

const SCORE_LABELS: Record<string, string> = {
  deepThinkingRatio: "Deep ratio",
  traceConfidence: "Trace confidence",
  selfCertainty: "Self-certainty",
  answerLogprob: "Answer logprob",
  meanLogprob: "Mean logprob",
};

export interface FateTable {
  header: string[];
  /** One for each candidate, with its answer in the last cell. */
  rows: string[][];
}

export function fateOf(candidate: Candidate, result: Result, key: (answer: string) => string): string {
  const { status, answer } = candidate;
  if (status === "dropped" || status === "failed") return status;
  const cutOff = status === "cut-off" ? "cut off, " : "";
  if (answer === null) return `${cutOff}no vote`;
  return cutOff + (result.answer !== null && key(answer) === key(result.answer) ? "won" : "outvoted");
}

export function fateTable(result: Result, key: (answer: string) => string): FateTable {
  const { candidates } = result;
  const names = Object.keys(SCORE_LABELS).filter((name) => candidates.some(({ scores }) => name in scores));
  return {
    header: ["Sample", "Tokens", ...names.map((name) => SCORE_LABELS[name] as string), "Fate", "Answer"],
    rows: candidates.map((candidate, index) => [
      String(index + 1),
      String(candidate.tokens),
      ...names.map((name) => candidate.scores[name]?.toFixed(2) ?? "-"),
      fateOf(candidate, result, key),
      candidate.answer ?? "-",
    ]),
  };
}
