import type { FieldVote } from "../runtime/ballot.js";
import type { Result, Round, StageReport } from "../runtime/result.js";
import { sum } from "../stats/mean.js";
import { stageName } from "../strategies/cascade/stages.js";
import { isKept } from "../strategies/vote.js";
import { formatCost, percent, whole } from "../support/format.js";
import { printable, printableLines } from "../support/printable.js";
import { bar, labelled, shorten } from "./format.js";

const MAX_ANSWERS_SHOWN = 8;
const ANSWER_WIDTH = 40;
const BAR_WIDTH = 16;
const FIELD_BAR_WIDTH = 8;

function tallyLines({ tally, candidates, confidenceKind }: Result): string {
  const voters = candidates.filter(isKept).length;
  const rows = tally.map(({ answer, count }) => ({ label: shorten(printable(answer), ANSWER_WIDTH), count }));
  const hidden = rows.splice(MAX_ANSWERS_SHOWN);
  const votesIn = (counted: { count: number }[]): number => sum(counted.map(({ count }) => count));
  if (hidden.length > 0) rows.push({ label: `(${hidden.length} others)`, count: votesIn(hidden) });
  if (voters > votesIn(tally)) rows.push({ label: "(no answer)", count: voters - votesIn(tally) });
  const width = Math.max(...rows.map(({ label }) => label.length));
  // Fewer votes can win by their weight, which would look like a miscount.
  const isUpset = confidenceKind !== "share" && tally.some(({ count }) => count > (tally[0]?.count ?? 0));
  const weightAt = (index: number): string =>
    isUpset && index < Math.min(tally.length, MAX_ANSWERS_SHOWN) ? `, weighing ${tally[index]?.weight.toFixed(1)}` : "";
  return rows
    .map(
      ({ label, count }, index) =>
        `${label.padEnd(width)}  ${bar(count / voters, BAR_WIDTH)} ${count}${weightAt(index)}`,
    )
    .join("\n");
}

/** The likeliest first. */
function distributionLines(distribution: Record<string, number>): string {
  const rows = Object.entries(distribution)
    .sort(([, a], [, b]) => b - a)
    .map(([label, share]) => ({ label: shorten(printable(label), ANSWER_WIDTH), share }));
  const hidden = rows.splice(MAX_ANSWERS_SHOWN);
  if (hidden.length > 0)
    rows.push({ label: `(${hidden.length} others)`, share: sum(hidden.map(({ share }) => share)) });
  const width = Math.max(...rows.map(({ label }) => label.length));
  return rows
    .map(({ label, share }) => `${label.padEnd(width)}  ${bar(share, BAR_WIDTH)} ${percent(share).padStart(6)}`)
    .join("\n");
}

/** Each field's value and share of the vote, and the value that came second. */
function fieldLines(fields: Record<string, FieldVote>): string {
  const shown = (value: unknown): string => shorten(printable(JSON.stringify(value) ?? "(absent)"), ANSWER_WIDTH);
  const rows = Object.entries(fields).map(([path, { value, confidence, tally }]) => {
    const rival = tally.find((entry) => JSON.stringify(entry.value) !== JSON.stringify(value));
    const share = `${bar(confidence ?? 0, FIELD_BAR_WIDTH)} ${(confidence === null ? "" : `${Math.round(confidence * 100)}%`).padStart(4)}`;
    return [
      shorten(printable(path), ANSWER_WIDTH),
      share,
      shown(value),
      rival ? `(${rival.count} for ${shown(rival.value)})` : "",
    ];
  });
  const width = rows.reduce((widest, [path = ""]) => Math.max(widest, path.length), 0);
  return rows.map(([path = "", ...rest]) => [path.padEnd(width), ...rest].join("  ").trimEnd()).join("\n");
}

function roundLine({ method, round, steps, before, after, ending }: Round): string {
  const shown = (answer: string | null): string => shorten(printable(answer ?? "(none)"), ANSWER_WIDTH / 2);
  const change = before === after ? "same answer" : `${shown(before)} → ${shown(after)}`;
  const names = [...new Set(steps.map(({ name }) => name))].join(", ");
  return `${method} ${round}: ${ending}${ending === "revised" ? `, ${change}` : ""}${names && ` (${names})`}`;
}

function stageLine({ answer, ending, sureness, accept = {}, ...stage }: StageReport): string {
  const number = (value: number | undefined): string =>
    value === undefined ? "absent" : String(Number(value.toPrecision(6)));
  const tests = Object.entries(accept).map(
    ([name, least]) => `${name} ${number(sureness[name])}, needs ${number(least)}`,
  );
  if (answer === null) return `${printable(stageName(stage))}: ${ending === "failed" ? ending : "no answer"}`;
  const said = shorten(printable(answer), ANSWER_WIDTH / 2);
  return `${printable(stageName(stage))}: ${said}, ${ending}${tests.length > 0 ? ` (${tests.join("; ")})` : ""}`;
}

/** The reasoning comes first, so that the answer is still on the screen after a long one. */
export function showResult(result: Result, explanation?: string): string {
  const { answer, text, confidence, fields = {}, usage } = result;
  const rows: [string, string][] = [];
  const replyIsAnswer = answer !== null && answer === text;
  if (!replyIsAnswer) rows.push(["Answer", answer === null ? "(none)" : printableLines(answer)]);
  const meaning = (whose: string): string =>
    ({
      share: `${whose} share of the vote, not a probability`,
      estimated: "the estimated chance that it is right; not tuned to this model or task",
      calibrated: "the chance that it is right, by a policy tuned on this model and task",
    })[result.confidenceKind];
  const hasFields = Object.values(fields).some((field) => field.confidence !== null);
  if (hasFields) rows.push(["Fields", fieldLines(fields)]);
  if (confidence !== null) {
    const whose = hasFields ? "the weakest field's" : "the winner's";
    rows.push(["Confidence", `${Math.round(confidence * 100)}% (${meaning(whose)})`]);
    if (result.distribution) rows.push(["Choices", distributionLines(result.distribution)]);
    else if (!hasFields) rows.push(["Votes", tallyLines(result)]);
  }
  if (result.verifierWeight !== undefined) {
    rows.push(["Verifier", `${Math.round(result.verifierWeight * 100)}% of its full weight`]);
  }
  if (result.needsReview) rows.push(["Review", "A person should check this answer."]);
  if (result.stages) rows.push(["Stages", result.stages.map(stageLine).join("\n")]);
  if (result.trace) rows.push(["Rounds", result.trace.map(roundLine).join("\n")]);
  const cached = usage.cachedTokens > 0 ? ` (${whole(usage.cachedTokens)} cached)` : "";
  const verified = usage.verifierTokens > 0 ? `, ${whole(usage.verifierTokens)} read by the verifier` : "";
  const estimated = usage.estimated ? " (estimated)" : "";
  const tokens = `${whole(usage.generatedTokens)} generated, ${whole(usage.promptTokens)} of prompt`;
  rows.push(["Tokens", tokens + cached + verified + estimated]);
  if (usage.cost !== undefined) rows.push(["Cost", formatCost(usage.cost) + estimated]);
  const stopped = result.stopReason === "done" ? "" : `, stopped: ${result.stopReason}`;
  rows.push(["Run", `${result.strategy}, seed ${result.seed}, ${result.seconds.toFixed(1)} s${stopped}`]);
  for (const warning of result.warnings) rows.push(["Warning", printable(warning)]);
  const thought = result.thinking && `Thinking:\n${printableLines(result.thinking)}`;
  return [thought, printableLines(text), explanation, labelled(rows)].filter(Boolean).join("\n\n");
}
