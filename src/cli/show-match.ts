import type { MatchTuning } from "../eval/matching/match.js";
import { type Stage, stageName } from "../strategies/cascade/stages.js";
import { amount, counted, percent, percentRange, points, pointsRange, whole } from "../support/format.js";
import { printable } from "../support/printable.js";
import { columns, labelled } from "./format.js";

function ruleOf({ accept, weights = { base: 0 } }: Stage): string {
  if (!accept) return "always";
  const { base: _, ...signals } = weights;
  const by =
    accept.fitted === undefined
      ? "its answer's probability"
      : `a score from ${Object.keys(signals).join(", ") || "having an answer"}`;
  return `${by} is at least ${Number((accept.fitted ?? accept.probability ?? 0).toPrecision(6))}`;
}

function findings({ cascade, certificate, measured, unit, isCostEstimated }: MatchTuning): string[] {
  if (!certificate || !measured) {
    return [
      `Nothing cheaper could be certified, so the policy keeps ${printable(stageName(cascade.stages[0] as Stage))}.`,
    ];
  }
  const { cost, referenceCost, costRatio, change } = measured;
  const { statement, losses, questions, fittedOn, pValue } = certificate;
  const bills =
    unit === "money"
      ? `${amount(1000 * cost)} against ${amount(1000 * referenceCost)} for 1,000 questions`
      : `${whole(cost)} against ${whole(referenceCost)} tokens a question, prompts included`;
  const fitted = fittedOn > 0 ? `; it was fitted on ${whole(fittedOn)} others` : "";
  const rows: [string, string][] = [
    [
      "Cost",
      `${percent(costRatio.value)} of the reference's (${percentRange(costRatio)}): ${bills}${isCostEstimated ? ", partly estimated" : ""}`,
    ],
    ["Certificate", printable(statement)],
    ["Test", `${whole(losses)} of ${counted(questions, "question")} did (p = ${pValue.toFixed(3)})${fitted}`],
  ];
  if (change) rows.push(["Accuracy", `${points(change.value)} points (${pointsRange(change)})`]);
  const stages = cascade.stages.map((stage, index) => [
    printable(stageName(stage)),
    percent(measured.stages[index] as number),
    ruleOf(stage),
  ]);
  return [columns([["Stage", "Answers", "When"], ...stages]), labelled(rows)];
}

export function showMatch(matching: MatchTuning, out: string): string {
  const { review, notes, warnings } = matching;
  const rows: [string, string][] = notes.map((note) => [matching.certificate ? "Note" : "Why", printable(note)]);
  if (review) {
    const { statement, questions, answered, wrong } = review;
    const counts = `Of ${counted(questions, "question")}, ${percent(1 - answered / questions)} would be marked, and ${whole(wrong)} of the other ${whole(answered)} were wrong.`;
    rows.push(["Review", `${statement}\n${counts}`]);
  }
  rows.push(["Policy", `${printable(out)}; give it to ask, serve or eval as --policy`]);
  for (const warning of warnings) rows.push(["Warning", printable(warning)]);
  return [...findings(matching), labelled(rows)].join("\n\n");
}
