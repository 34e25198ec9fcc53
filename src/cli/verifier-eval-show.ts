import { signedPoints, signedRange } from "../report/format.js";
import type { Interval } from "../stats/interval.js";
import { counted, percent, percentRange, whole } from "../support/format.js";
import { printable } from "../support/printable.js";
import type { VerifierReport } from "../training/evaluation/evaluate-verifier.js";
import type { F1, TrialRow } from "../training/evaluation/findings.js";
import { columns } from "./format.js";

const share = (value: number | null): string => (value === null ? "-" : percent(value));

function f1Cells({ f1, low, high }: F1): string[] {
  if (f1 === null || low === null || high === null) return ["-", "-"];
  return [(100 * f1).toFixed(1), percentRange({ low, high })];
}

function firstErrors(report: VerifierReport): string[] {
  const rows = report.rows.filter(({ labelled }) => labelled > 0);
  if (rows.length === 0) return [];
  const counts = (
    [
      ["No verdict", "noVerdict"],
      ["Failed", "failed"],
    ] as const
  ).filter(([, field]) => rows.some((row) => row[field] > 0));
  const table = columns([
    ["Data", "F1", "95% interval", "Solutions", "Error found", "Sound passed", ...counts.map(([name]) => name)],
    ...rows.map((row) => [
      ...[printable(row.dataset), ...f1Cells(row), whole(row.labelled), share(row.withError), share(row.withoutError)],
      ...counts.map(([, field]) => whole(row[field])),
    ]),
    ...(rows.length > 1 ? [["mean", ...f1Cells(report)]] : []),
  ]);
  const fitted = rows.map(({ thresholds = [] }) => thresholds.map((one) => one.toPrecision(3)).join(" and "));
  const at =
    report.threshold === null
      ? `with each half's threshold fitted on the other half: ${fitted.join("; ")}`
      : `at a threshold of ${report.threshold}`;
  return [`The first wrong step, ${at} (ProcessBench's F1):\n${table}`];
}

function choice({ dataset, questions: all, selection }: TrialRow, agg: string): string[] {
  if (!selection) return [];
  const { questions, solutions, auc, single, vote, bestOf, weighted, ceiling } = selection;
  const line = (name: string, accuracy: Interval & { change?: Interval }): string[] => {
    const { value, change } = accuracy;
    return [
      name,
      percent(value),
      percentRange(accuracy),
      change ? `${signedPoints(change.value)} (${signedRange(change)})` : "",
    ];
  };
  const part = questions < all ? `${whole(questions)} of ` : "";
  const size = `${part}${counted(all, "question")}, with ${Number(solutions.toFixed(1))} solutions each`;
  const area = (value: number): string => value.toFixed(2);
  return [
    [
      `${printable(dataset)}: choosing an answer to ${size} (agg=${agg})`,
      columns([
        ["Method", "Accuracy", "95% interval", "Change from the vote"],
        line("one solution", single),
        line("plain vote", vote),
        line("best-of", bestOf),
        line("weighted", weighted),
        line("any right", ceiling),
      ]),
      auc
        ? `AUC within a question: ${area(auc.value)} (${area(auc.low)} to ${area(auc.high)}) on ${counted(auc.questions, "question")}; 0.5 is chance.`
        : [],
    ]
      .flat()
      .join("\n"),
  ];
}

export function showVerifierReport(report: VerifierReport): string {
  const { verifier, rows, agg, usage, notes, warnings } = report;
  const earlier = usage.reused > 0 ? `, ${whole(usage.reused)} of them in an earlier run` : "";
  const labelCost =
    `${verifier} scored ${counted(usage.solutions, "distinct solution")}${earlier}: ` +
    `${usage.estimated ? "about " : ""}${whole(usage.verifierTokens)} tokens read, ${whole(usage.generatedTokens)} generated.`;
  return [
    ...firstErrors(report),
    ...rows.flatMap((row) => choice(row, agg)),
    [labelCost, ...notes, ...warnings.map((warning) => `Warning: ${warning}`)].map(printable).join("\n"),
  ].join("\n\n");
}
