import { fieldsOf, listOf } from "../fields.js";

export interface ScoredToken {
  text: string;
  logprob: number | undefined;
  /** Likeliest first. */
  top: { text: string; logprob: number }[];
}

/** Servers mark an impossible token with -9999 or the lowest float, which would swamp any mean. */
const LOWEST_LOGPROB = -100;

const clamped = (value: unknown): number | undefined =>
  typeof value === "number" ? Math.min(0, Math.max(LOWEST_LOGPROB, value)) : undefined;

function scored(text: unknown, logprob: unknown, top: readonly (readonly [unknown, unknown])[]): ScoredToken {
  const alternatives = top.map(([token, value]) => ({
    text: typeof token === "string" ? token : "",
    // JSON has no minus infinity, and some servers write null for it.
    logprob: clamped(value) ?? LOWEST_LOGPROB,
  }));
  return {
    text: typeof text === "string" ? text : "",
    logprob: clamped(logprob),
    top: alternatives.sort((a, b) => b.logprob - a.logprob),
  };
}

/** Takes the chat shape, the bare list of it, and the parallel lists of the older completions route. */
export function scoredIn(logprobs: unknown): ScoredToken[] | undefined {
  if (logprobs === undefined || logprobs === null) return undefined;
  const { content = logprobs, reasoning_content, tokens, token_logprobs, top_logprobs } = fieldsOf(logprobs);
  if (Array.isArray(tokens)) {
    const topAt = (index: number): [string, unknown][] => Object.entries(fieldsOf(listOf(top_logprobs)[index]));
    return tokens.map((token, index) => scored(token, listOf(token_logprobs)[index], topAt(index)));
  }
  return [...listOf(reasoning_content), ...listOf(content)].map(fieldsOf).map((entry) => {
    const top = listOf(entry.top_logprobs).map(fieldsOf);
    return scored(
      entry.token,
      entry.logprob,
      top.map(({ token, logprob }) => [token, logprob]),
    );
  });
}
