/** A correction's rounds: what became of the answer in each, and its steps. */
import { element, titled } from "./dom.js";

const ENDINGS = {
  accepted: "found no fault",
  kept: "gave nothing usable",
  limited: "met a limit",
  failed: "failed",
};

function outcome({ ending, before, after }) {
  if (ending !== "revised") return ENDINGS[ending];
  return before === after ? "revised, with the same answer" : `revised ${before ?? "no answer"} to ${after}`;
}

function roundItem(round) {
  const title = element("summary", "clipped", `${round.method} ${round.round}: ${outcome(round)}`);
  const steps = round.steps.flatMap(({ name, text }) => [element("p", "muted", name), element("pre", "", text)]);
  return element("li", "", element("details", "", title, ...steps));
}

export function roundsPart({ trace = [] }) {
  return trace.length > 0 && titled("Rounds", "rounds", element("ol", "", ...trace.map(roundItem)));
}
