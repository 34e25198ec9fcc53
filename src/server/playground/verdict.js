/** The answer, the tally and the bill. */
import { byId, counted, element } from "./dom.js";

const MAX_HEADLINE_LENGTH = 60;

function tallyRow({ answer, count, weight }, heaviest, winner) {
  const bar = element("span", answer === winner ? "bar won" : "bar");
  bar.style.width = `${heaviest > 0 ? (100 * weight) / heaviest : 0}%`;
  const votes = counted(count, "vote") + (weight === count ? "" : `, weight ${weight.toPrecision(3)}`);
  return element("li", "", element("span", "clipped", answer), bar, element("span", "muted", votes));
}

function billRows({ usage, seconds, seed }) {
  const count = (tokens) => tokens && `${usage.estimated ? "about " : ""}${tokens.toLocaleString("en")}`;
  const rows = {
    "Generated tokens": count(usage.generatedTokens) || "0",
    "Prompt tokens": count(usage.promptTokens),
    "of them cached": count(usage.cachedTokens),
    "Verifier tokens": count(usage.verifierTokens),
    "Longest chain": count(usage.chainTokens),
    Cost: usage.cost?.toPrecision(3),
    Seconds: seconds?.toFixed(1),
    Seed: seed?.toString(),
  };
  return Object.entries(rows).flatMap(([name, value]) =>
    value ? [element("dt", "", name), element("dd", "", value)] : [],
  );
}

function confidenceText({ confidence, confidenceKind, stopReason }) {
  if (confidence == null) return "";
  const meaning =
    confidenceKind === "share" ? "of the vote, which is not a probability" : "likely to be right, by an estimate";
  return `${Math.round(100 * confidence)}% ${meaning}.${stopReason === "confident" ? " It stopped early." : ""}`;
}

export function clearVerdict() {
  byId("verdict").hidden = true;
  byId("warnings").hidden = true;
}

export function showVerdict(result, reply) {
  const { answer, tally = [], warnings = [] } = result;
  const heaviest = Math.max(...tally.map(({ weight }) => weight));
  byId("answer").textContent = answer ?? "No sample gave an answer.";
  byId("answer").className = answer === null || answer.length > MAX_HEADLINE_LENGTH ? "long" : "";
  byId("confidence").textContent = confidenceText(result);
  byId("reply").textContent = reply;
  byId("reply-fold").hidden = reply.trim() === (answer ?? "").trim();
  byId("tally").replaceChildren(...tally.map((entry) => tallyRow(entry, heaviest, answer)));
  byId("tally-part").hidden = tally.length === 0;
  byId("bill").replaceChildren(...billRows(result));
  byId("warnings").replaceChildren(...warnings.map((warning) => element("li", "", warning)));
  byId("warnings").hidden = warnings.length === 0;
  byId("verdict").hidden = false;
}
