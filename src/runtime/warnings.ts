/** Inside thinkfold a warning has a code, so that nothing has to read its words. Users get the message alone. */

const WARNING_CODES = [
  // From a model or its server, from the verifier, and from the strategy.
  ...(["model", "verifier", "strategy"] as const),
  // Outages took some samples.
  "lost-samples",
  // Some samples were cut off, were refused or gave no answer.
  "samples",
  // An option was given that the strategy has no use for.
  "unused-option",
  // The verifier is not shown a conversation's earlier messages or its images.
  "unseen-context",
  // A cap ended the run early.
  "cap",
  // An option or a policy did not work as the caller may expect.
  "settings",
] as const;

export type WarningCode = (typeof WARNING_CODES)[number];

export const allBut = (kept: WarningCode): WarningCode[] => WARNING_CODES.filter((code) => code !== kept);

export interface Warning {
  code: WarningCode;
  message: string;
  /** Of one that quotes a failure: that failure, and the words for a service's clients. */
  cause?: unknown;
  publicMessage?: string;
}

/** Leaves out what is false or undefined, so that a list can hold conditions. */
export function coded(code: WarningCode, messages: Iterable<string | false | undefined> = []): Warning[] {
  return [...messages].flatMap((message) => (message ? { code, message } : []));
}
