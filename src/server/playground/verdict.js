/** The answer, how sure it is, and what to beware of. */
import { element, folded, percent } from "./dom.js";

const MAX_HEADLINE_LENGTH = 60;

const STOP_REASONS = {
  confident: "It stopped early, as it was sure enough.",
  "token-limit": "It met a limit on tokens.",
  "cost-limit": "It met the limit on cost.",
  "time-limit": "It met the limit on time.",
};

function confidenceMeaning({ confidenceKind, distribution, fields }) {
  if (confidenceKind === "calibrated") return "likely to be right, by a tuned policy";
  if (distribution) return "likely, by the model's own probabilities";
  if (confidenceKind !== "share") return "likely to be right, by an estimate";
  return `of the vote${fields ? " on the weakest field" : ""}, which is not a probability`;
}

export function answerPart(result, reply) {
  const { answer, confidence, stopReason, needsReview } = result;
  const isLong = answer === null || answer.length > MAX_HEADLINE_LENGTH;
  const said = [
    confidence !== null && `${percent(confidence)} ${confidenceMeaning(result)}.`,
    STOP_REASONS[stopReason],
  ];
  return element(
    "div",
    "part",
    element("p", isLong ? "answer long" : "answer", answer ?? "No sample gave an answer."),
    element("p", "confidence muted", said.filter(Boolean).join(" ")),
    needsReview && element("p", "note review", "The policy says that a person should check this answer."),
    reply.trim() !== (answer ?? "").trim() && folded("The reply", "reply", element("pre", "", reply)),
  );
}

export function warningsPart({ warnings }) {
  const list = element("ul", "note warnings", ...warnings.map((warning) => element("li", "", warning)));
  return warnings.length > 0 && Object.assign(list, { ariaLabel: "Warnings" });
}
