/**
 * Draws a token from probabilities that already have the temperature in them. Top-k, top-p and min-p then apply
 * in that order, as in Hugging Face's transformers, whose `generation_config.json` supplies the defaults.
 */
import type { Sampling } from "../../../core/model.js";

/** Each widening of the search looks this much further down, so that the long tail is almost never sorted. */
const WIDENING = 1e-2;
const LOWEST_FLOOR = 1e-38;

function tokensAbove(probabilities: Float32Array, floor: number): number[] {
  const tokens: number[] = [];
  for (let token = 0; token < probabilities.length; token++) {
    if ((probabilities[token] as number) >= floor) tokens.push(token);
  }
  return tokens;
}

/** The tokens that survive truncation, in order of id; undefined when all do. */
export function truncate(probabilities: Float32Array, likeliest: number, sampling: Sampling): number[] | undefined {
  const { topK, topP, minP } = sampling;
  if (topK === 0 && topP >= 1 && minP === 0) return undefined;
  const of = (token: number): number => probabilities[token] as number;
  const massOf = (tokens: number[]): number => tokens.reduce((sum, token) => sum + of(token), 0);
  const minimum = Math.max(of(likeliest) * minP, LOWEST_FLOOR);
  if (topK === 0 && topP >= 1) return tokensAbove(probabilities, minimum);

  let floor = of(likeliest) * WIDENING;
  let tokens: number[];
  do {
    floor *= WIDENING;
    tokens = tokensAbove(probabilities, Math.max(floor, LOWEST_FLOOR));
  } while (floor > LOWEST_FLOOR && (topK > 0 ? tokens.length < topK : massOf(tokens) < topP));

  tokens.sort((a, b) => of(b) - of(a) || a - b);
  if (topK > 0) tokens = tokens.slice(0, topK);
  let missing = topP < 1 ? topP * (topK > 0 ? massOf(tokens) : 1) : Number.POSITIVE_INFINITY;
  const kept: number[] = [];
  for (const token of tokens) {
    if (missing <= 0 || of(token) < minimum) break;
    kept.push(token);
    missing -= of(token);
  }
  return kept.sort((a, b) => a - b);
}

/** Walks the tokens in order of id, not of rank, so that a small change in the logits rarely changes the draw. */
export function draw(
  probabilities: Float32Array,
  likeliest: number,
  kept: number[] | undefined,
  uniform: number,
): number {
  let left = uniform * (kept?.reduce((sum, token) => sum + (probabilities[token] as number), 0) ?? 1);
  const count = kept?.length ?? probabilities.length;
  for (let index = 0; index < count; index++) {
    const token = kept ? (kept[index] as number) : index;
    left -= probabilities[token] as number;
    if (left < 0) return token;
  }
  // Rounding left the probabilities a hair short of 1.
  return likeliest;
}
