/** Cuts a reply into the steps that a verifier scores. */
import type { Token } from "./token.js";

export interface Step {
  /** Trimmed, and never empty. */
  text: string;
  /** Those that wrote it, its delimiter included. */
  tokens: readonly Token[];
}

/** A blank stretch joins the step after it, or the last one. `tidy` takes out markup, such as thinking tags. */
export function stepsOf(
  raw: string,
  tokens: readonly Token[],
  delimiter: string,
  tidy: (text: string) => string = (text) => text,
): Step[] {
  const steps: { text: string; tokens: Token[] }[] = [];
  let end = 0;
  let next = 0;
  for (const piece of raw.split(delimiter)) {
    end += piece.length + delimiter.length;
    const text = tidy(piece).trim();
    if (text === "") continue;
    const first = next;
    while (next < tokens.length && ((tokens[next] as Token).at ?? 0) < end) next++;
    steps.push({ text, tokens: tokens.slice(first, next) });
  }
  const last = steps.at(-1);
  if (last) last.tokens = last.tokens.concat(tokens.slice(next));
  return steps;
}

/** All the steps as one, for a verifier that is to judge the whole. */
export function asOneStep(steps: readonly Step[], delimiter: string): Step[] {
  if (steps.length <= 1) return [...steps];
  return [{ text: steps.map(({ text }) => text).join(delimiter), tokens: steps.flatMap(({ tokens }) => tokens) }];
}
