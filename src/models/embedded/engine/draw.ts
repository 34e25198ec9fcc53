/**
 * Draws a token from probabilities that already have the temperature in them. Top-k, top-p and min-p then apply
 * in that order, as in Hugging Face's transformers, whose `generation_config.json` supplies the defaults.
 */
import type { Sampling } from "../../../runtime/model.js";

export function argmax(values: Float32Array): number {
  let likeliest = 0;
  let highest = Number.NEGATIVE_INFINITY;
  for (let token = 0; token < values.length; token++) {
    if ((values[token] as number) > highest) {
      highest = values[token] as number;
      likeliest = token;
    }
  }
  return likeliest;
}

/** The `count` highest, highest first, in one pass. In a tie the lower id comes first. */
export function topTokens(values: Float32Array, count: number): number[] {
  const byValue = (a: number, b: number): number => (values[b] as number) - (values[a] as number) || a - b;
  const tokens: number[] = [];
  let floor = Number.NEGATIVE_INFINITY;
  for (let token = 0; token < values.length; token++) {
    if ((values[token] as number) > floor && tokens.push(token) === 2 * count) {
      tokens.sort(byValue).length = count;
      floor = values[tokens[count - 1] as number] as number;
    }
  }
  return tokens.sort(byValue).slice(0, count);
}

export function atLeast(values: Float32Array, floor: number): number[] {
  const tokens: number[] = [];
  for (let token = 0; token < values.length; token++) {
    if ((values[token] as number) >= floor) tokens.push(token);
  }
  return tokens;
}

/** The tokens that survive truncation, in order of id; undefined when all do. */
export function truncate(probabilities: Float32Array, { topK, topP, minP }: Sampling): number[] | undefined {
  const of = (token: number): number => probabilities[token] as number;
  if (topK === 0 && topP >= 1) {
    return minP === 0 ? undefined : atLeast(probabilities, minP * of(argmax(probabilities)));
  }
  // The tokens below this floor cannot hold 1 - topP between them, so the long tail is never sorted.
  const ranked =
    topK > 0
      ? topTokens(probabilities, topK)
      : atLeast(probabilities, (1 - topP) / probabilities.length).sort((a, b) => of(b) - of(a) || a - b);
  const mass = topK > 0 ? ranked.reduce((sum, token) => sum + of(token), 0) : 1;
  const floor = minP * of(ranked[0] as number);
  let missing = topP < 1 ? topP * mass : Number.POSITIVE_INFINITY;
  const kept: number[] = [];
  for (const token of ranked) {
    if (missing <= 0 || of(token) < floor) break;
    kept.push(token);
    missing -= of(token);
  }
  return kept.sort((a, b) => a - b);
}

/** Walks the tokens in order of id, not of rank, so that a small change in the logits rarely changes the draw. */
export function draw(probabilities: Float32Array, kept: number[] | undefined, uniform: number): number {
  let left = uniform * (kept?.reduce((sum, token) => sum + (probabilities[token] as number), 0) ?? 1);
  const count = kept?.length ?? probabilities.length;
  for (let index = 0; index < count; index++) {
    const token = kept ? (kept[index] as number) : index;
    left -= probabilities[token] as number;
    if (left < 0) return token;
  }
  // Rounding left the probabilities a hair short of 1.
  return argmax(probabilities);
}

/** Draws as if these tokens were the whole vocabulary. They may all be far too unlikely for a softmax over the rest. */
export function drawAmong(
  tokens: readonly number[],
  logprob: (token: number) => number,
  sampling: Sampling,
  uniform: number,
): number {
  const logprobs = Float32Array.from(tokens, logprob);
  const likeliest = argmax(logprobs);
  const top = logprobs[likeliest] as number;
  if (sampling.temperature === 0 || !Number.isFinite(top)) return tokens[likeliest] as number;
  const weights = logprobs.map((value) => Math.exp((value - top) / sampling.temperature));
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  const probabilities = weights.map((weight) => weight / total);
  return tokens[draw(probabilities, truncate(probabilities, sampling), uniform)] as number;
}
