import type { Candidate } from "../runtime/result.js";
import { type NumberOption, share } from "./definition.js";

export const KEEP: NumberOption = share("the share of the samples that vote", 0.5);

export function keptCount(n: number, keep: number): number {
  // In floating point 0.55 · 100 is a hair over 55.
  return Math.max(1, Math.ceil(keep * n - 1e-9));
}

/** The `count` items with the highest scores, highest first. In a tie the earlier item ranks first. */
export function best<Item>(items: readonly Item[], count: number, score: (item: Item) => number): Item[] {
  return items
    .map((item) => ({ item, score: score(item) }))
    .sort((a, b) => b.score - a.score || 0)
    .slice(0, count)
    .map(({ item }) => item);
}

/** Puts the score that a sample was ranked by in place of its mean over all tokens. */
export function withScore(candidate: Candidate, name: string, score: number): Candidate {
  return { ...candidate, scores: { ...candidate.scores, [name]: score } };
}
