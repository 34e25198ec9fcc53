// `--help` loads this file, so it imports nothing.

/** The built-in scorers. A path to a JavaScript module is a scorer too. */
export const SCORERS = [
  "auto",
  "exact",
  "numeric",
  "math",
  "f1",
  "hotpot-em",
  "choice",
  "json",
  "judge:MODEL",
  "tests",
] as const;
