/** The score that a strategy ranked a sample by, set against those of the samples that voted. */
import { rounded, toldApart } from "./dom.js";

const scored = (label, name) => ({ label, of: ({ scores }) => scores[name] });
const LENGTH = { label: "Length", of: ({ tokens }) => tokens };

const RANKINGS = new Map([
  ["think", scored("Deep-thinking ratio", "deepThinkingRatio")],
  ["self-certainty", scored("Self-certainty", "selfCertainty")],
  ["deepconf", scored("Confidence", "traceConfidence")],
  ["long", LENGTH],
]);
const BY_VERIFIER = scored("Verifier's score", "verifier");

/** The names of the strategies that drew the samples: a cascade's stages, or a mixture's first part. */
export const drafterNames = ({ strategy, stages = [{ strategy }] }) =>
  stages.map((stage) => stage.strategy.split(/[@:+]/)[0]);

/** One note for each candidate, which is empty where no score bore on it. */
export function scoreNotes(result) {
  const { candidates } = result;
  const names = drafterNames(result);
  const { label, of } = names.map((name) => RANKINGS.get(name)).findLast(Boolean) ?? BY_VERIFIER;
  const voters = candidates.filter(({ status }) => status !== "dropped" && status !== "failed");
  const known = voters.flatMap((voter) => of(voter) ?? []);
  const lowest = Math.min(...known);
  return candidates.map((candidate) => {
    const score = of(candidate);
    const isBeaten = candidate.status === "dropped" && known.length > 0;
    const isOutrun = candidate.status === "dropped" && names[0] === "short" && !result.trace && !result.stages;
    if (score === undefined) return isOutrun ? "Others finished first." : "";
    if (!isBeaten || score > lowest) return `${label} ${rounded(score)}`;
    const [own, least] = toldApart(score, lowest);
    return `${label} ${own}; the lowest that voted had ${least}.`;
  });
}
