// `--help` loads this file, so it imports nothing.

export const ANSWER_TYPES = ["number", "math", "choice", "text", "code", "json", "free"] as const;

export type AnswerType = (typeof ANSWER_TYPES)[number];

/** What an answer looks like. It picks the extractor and the equivalence. */
export interface AnswerFormat {
  type: AnswerType;
  /** For `choice`: option letters (`["A", "B"]`) or labels (`["positive", "negative"]`). Default: the letters A to J. */
  choices?: readonly string[];
  /** For `choice`: the text of each option by its letter, so that a reply that names the text counts too. */
  options?: Record<string, string>;
  /** Nobody named the type. It may choose the instruction, but never overrules what a reply states. */
  guessed?: boolean;
}
