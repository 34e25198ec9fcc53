import type { MathToken, MathTokens } from "./tokens.js";

/** How a token changes the nesting. Any bracket closes any other, as in the interval (0, 1]. */
function depthChange(token: MathToken): number {
  if (/^(?:[([{]|\\\{|\\begin.*)$/.test(token)) return 1;
  return /^(?:[)\]}]|\\\}|\\end.*)$/.test(token) ? -1 : 0;
}

/** The index of the token that closes the bracket at `start`, or -1. */
export function closingIndex(tokens: MathTokens, start: number): number {
  let depth = 0;
  for (let index = start; index < tokens.length; index++) {
    depth += depthChange(tokens[index] ?? "");
    if (depth <= 0) return index > start ? index : -1;
  }
  return -1;
}

/** Whether one pair of brackets holds all the tokens. */
export function isEnclosed(tokens: MathTokens): boolean {
  return tokens.length >= 2 && closingIndex(tokens, 0) === tokens.length - 1;
}

/** Splits at the separators that are outside all brackets; `found[i]` stood between parts i and i + 1. */
export function splitOutside(tokens: MathTokens, separators: MathTokens): { parts: MathToken[][]; found: MathToken[] } {
  const parts: MathToken[][] = [[]];
  const found: MathToken[] = [];
  let depth = 0;
  for (const token of tokens) {
    depth += depthChange(token);
    if (depth === 0 && separators.includes(token)) {
      found.push(token);
      parts.push([]);
    } else parts.at(-1)?.push(token);
  }
  return { parts, found };
}
