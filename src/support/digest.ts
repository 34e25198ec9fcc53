import { shortHash } from "./hash.js";

/** A short name for a value, for keys that are stored. */
export function digest(value: unknown): string {
  return shortHash(JSON.stringify(value), 24);
}

/** A seed for one use of a run's seed, such as one question. It depends on nothing else in the run. */
export function seedFor(seed: number, ...use: string[]): number {
  return Number.parseInt(digest([seed, ...use]).slice(0, 12), 16);
}
