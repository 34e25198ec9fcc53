import type { Candidate } from "../core/result.js";

/** What the caller should know about the samples behind an answer. */
export function sampleWarnings(candidates: readonly Candidate[], maxTokens: number): string[] {
  const kept = candidates.filter(({ status }) => status !== "dropped");
  const some = (count: number): string => (kept.length === 1 ? "The sample" : `${count} of ${kept.length} samples`);
  const cutOff = kept.filter(({ status }) => status === "cut-off").length;
  const blank = kept.filter(({ answer }) => answer === null).length;
  const warnings: string[] = [];
  if (cutOff > 0) warnings.push(`${some(cutOff)} ran into a limit (at most ${maxTokens} tokens a sample).`);
  if (blank > 0) warnings.push(`${some(blank)} gave no answer.`);
  return warnings;
}
