import { digest } from "../../support/digest.js";
import type { StoredSample } from "./pool.js";

/** Tells whether stored marks are those of these samples. What is measured on a sample later does not change it. */
export function samplesDigest(samples: readonly StoredSample[]): string {
  return digest(samples.map(({ answer, text, tokens, finish }) => [answer, text, tokens, finish]));
}
