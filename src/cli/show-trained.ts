/** What `verifier train` prints. */

import { scoreText } from "../report/annotation/wording.js";
import type { Interval } from "../stats/interval.js";
import { percent, whole } from "../support/format.js";
import { acrossSeeds, savingOf } from "../training/compare.js";
import type { Curve, Curves } from "../training/curves.js";
import type { Trained } from "../training/train.js";
import { columns, labelled } from "./format.js";

type Metric = Curves["metric"];

const count = (value: number, isEstimate = false): string => (isEstimate ? "~" : "") + whole(value);

function withInterval({ value, low, high }: Interval, metric: Metric): string {
  return (
    scoreText(value, { metric }) +
    (Number.isFinite(low) ? ` (${scoreText(low, { metric })} to ${scoreText(high, { metric })})` : "")
  );
}

function scoreOn(result: Interval & { metric: Metric; size: number }, data: string): string {
  const [name, unit] = result.metric === "f1" ? ["F1", "solutions"] : ["AUC within a question", "questions"];
  return `${name} ${withInterval(result, result.metric)} on ${count(result.size)} ${unit} of ${data}`;
}

function showCurves({ curves, metric }: Curves): string[] {
  const [active, random, ...everything] = curves as [Curve, Curve, ...Curve[]];
  const cells = (curve: Curve, round: number): string[] => {
    const point = curve.points[round];
    const tokens = curve.unit === "tokens" ? [point ? count(point.tokens, curve.estimated) : ""] : [];
    return [point ? withInterval(acrossSeeds(point.scores), metric) : "", ...tokens];
  };
  const titles = (name: string): string[] => [name, ...(active.unit === "tokens" ? ["Tokens"] : [])];
  const rows = random.points.map(({ labels }, round) => [
    count(labels),
    ...cells(active, round),
    ...cells(random, round),
  ]);
  const lines = everything.flatMap((all) => {
    const [{ scores, labels, tokens }] = all.points as [Curve["points"][number]];
    const cost = all.unit === "tokens" ? `${count(tokens, all.estimated)} tokens` : `${count(labels)} labels`;
    const saving = savingOf(active, random, all);
    // Fewer labels from a dearer labeller may be no saving.
    const spent = saving && active.unit === "tokens" ? ` and ${count(saving.tokens, active.estimated)} tokens` : "";
    const reached = saving
      ? `Active selection holds that score from ${count(saving.labels)} labels (${percent(saving.share, 0)})${spent}, where it leads random selection by ${withInterval(saving.lead, metric)}.`
      : "Active selection does not hold that score with fewer labels.";
    return [
      `Labelling everything by ${all.labeller} scores ${withInterval(acrossSeeds(scores), metric)} for ${cost}.`,
      reached,
    ];
  });
  const seeds = active.points[0]?.scores.length;
  const title =
    seeds === 1
      ? "One seed, and so no intervals:"
      : `Means over ${seeds} seeds, with 95% intervals over the seeds; the test's own error is not in them.`;
  return [title, columns([["Labels", ...titles("Active"), ...titles("Random")], ...rows]), lines.join("\n")];
}

export function showTrained(trained: Trained, report: string | null): string {
  const { backbone, usage, test, labels, unlabelled, solutions } = trained;
  const failed = unlabelled > 0 ? `; ${count(unlabelled)} gave no label` : "";
  const acquired = `${count(labels)} of ${count(solutions)} solutions, by ${trained.labeller}`;
  const rows: [string, string][] = [
    ["Probe", trained.probe],
    ["Backbone", `${backbone.model} (${backbone.quantisation}), layers ${backbone.layers.join(", ")}`],
    ["Labels", `${acquired}${trained.selection === "all" ? "" : `, ${trained.selection} selection`}${failed}`],
    [
      "Tokens",
      `${count(usage.labelTokens, usage.estimated && usage.labelTokens > 0)} for labels, ${count(usage.sampledTokens, usage.estimated && usage.sampledTokens > 0)} for samples, ${count(usage.readTokens)} read now`,
    ],
  ];
  const leftOut = trained.leftOut.map(
    (one) => `${scoreOn(one, one.dataset)}${one.carriesOver ? "" : ": the other datasets do not carry over to it"}`,
  );
  if (leftOut.length > 0) rows.push(["Left out", leftOut.join("\n")]);
  if (test) rows.push(["Test", scoreOn(test, test.name)]);
  rows.push(["Exported", trained.labelled]);
  if (report !== null) rows.push(["Report", report]);
  const strategy = trained.target === "step" ? "weighted@8:agg=product" : "weighted@8";
  // A probe that reviews suits any generator, and one whose model wrote its solutions is for that model.
  const probe = backbone.prompt === "review" ? trained.probe : `${trained.probe} --model ${backbone.model}`;
  return [
    labelled(rows),
    ...(trained.curves ? showCurves(trained.curves) : []),
    `Use it with --strategy ${strategy} --verifier ${probe}`,
    ...trained.warnings.map((warning) => `Warning: ${warning}`),
  ].join("\n\n");
}
