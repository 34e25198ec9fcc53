import { expect, test } from "vitest";
import { inputOf, madeUpRow } from "../../../test/support/report-inputs.js";
import type { Panel, Row, Summary } from "../../eval/results/summary.js";
import { changeChart } from "./change.js";
import type { Chart } from "./chart.js";
import { generationBudgetChart } from "./generation-budget.js";
import { tokenBudgetChart } from "./token-budget.js";
import { tokensChart } from "./tokens.js";

const PANEL: Panel = {
  model: "small-360m",
  dataset: "arithmetic",
  baseline: "single",
  unconstrained: null,
  signals: [],
};

const summaryOf = (rows: Partial<Row>[], rest: Partial<Summary> = {}): Summary =>
  inputOf({ rows: rows.map(madeUpRow), panels: [PANEL], ...rest }).summary;
const labelsOf = (chart: Chart): string[] =>
  chart.panels.flatMap(({ plot }) => plot.dots.flatMap((dot) => dot.label?.join(" / ") ?? []));

test("the Pareto front keeps ties and leaves out the beaten, the unscored and the ceiling", () => {
  const { numbers } = tokensChart(
    summaryOf([
      { strategy: "single", tokens: 100, accuracy: 0.5 },
      { strategy: "cons@1", tokens: 100, accuracy: 0.5 },
      { strategy: "cons@2", tokens: 200, accuracy: 0.5 },
      { strategy: "PASS@4", tokens: 400, accuracy: 0.9 },
      { strategy: "mean@4", tokens: 400, accuracy: 0.55 },
      { strategy: "cons@4", tokens: 400, accuracy: 0.6 },
      { strategy: "rci", tokens: 0, accuracy: null },
    ]),
  );
  expect(numbers.filter((row) => row.pareto).map((row) => row.strategy)).toEqual(["single", "cons@1", "cons@4"]);
});

test("zero tokens get a place on the log axis", () => {
  const plot = tokensChart(summaryOf([{ tokens: 0 }, { tokens: 300 }])).panels[0]?.plot;
  expect(plot?.x.ticks[0]).toEqual({ label: "0", value: plot?.dots[0]?.x });
  expect(plot?.x.domain[0]).toBeGreaterThan(0);
});

test("the shortest axis of accuracy has a tick at each whole percentage, and none past 100%", () => {
  const plot = tokensChart(summaryOf([{ accuracy: 1, low: 1, high: 1 }])).panels[0]?.plot;
  expect(plot?.y.ticks.map(({ label }) => label)).toEqual(["99%", "100%"]);
});

test("a reference is passed by a real method, and not by a tie", () => {
  const chart = generationBudgetChart(
    summaryOf([
      { strategy: "pass@2", accuracy: 0.95 },
      { strategy: "cons@2", accuracy: 0.6 },
      { strategy: "cons@8", accuracy: 0.7 },
      { strategy: "cons@4", accuracy: 0.65 },
      { model: "big", reference: true, accuracy: 0.6 },
      { model: "owner/huge-1.7B", strategy: "greedy", reference: true, accuracy: 0.9 },
    ]),
  );
  expect(labelsOf(chart)).toEqual(
    expect.arrayContaining(["big / single: 60.0% / passed at n = 4 by cons", "huge-1.7B / greedy: 90.0% / not passed"]),
  );
});

test("budget labels give relative drops and real savings, and guides sit at the cheapest caps", () => {
  // The accuracies and their drops are those of Figure 4.6 in "DeepSeek-R1 Thoughtology".
  const unconstrained = { accuracy: { value: 0.9658, low: 0.95, high: 0.98 }, tokens: 1000 };
  const rows: Partial<Row>[] = [
    { strategy: "budget@256", family: "budget", accuracy: 0.6975, tokens: 250 },
    { strategy: "budget@512", family: "budget", accuracy: 0.8976, tokens: 440 },
    { strategy: "budget@768", family: "budget", accuracy: 0.935, tokens: 600 },
  ];
  const panels = [{ ...PANEL, unconstrained }];
  expect(labelsOf(tokenBudgetChart(summaryOf(rows, { panels })))).toEqual([
    "cap 256, used 250 / −27.8% accuracy / −75% tokens",
    "cap 512, used 440 / −7.1% accuracy / −56% tokens",
    "cap 768, used 600 / −3.2% accuracy / −40% tokens",
    "unconstrained / 96.6%, 1,000 tokens",
    "512 keeps 90%",
    "768 keeps 95%",
  ]);
  expect(tokenBudgetChart(summaryOf(rows.slice(0, 2), { panels })).panels[0]?.plot.notes).toEqual([
    "No budget here keeps 95% of the unconstrained accuracy.",
  ]);
});

test("a family's change is the mean of its methods at their largest n", () => {
  const row = (strategy: string, value: number): Partial<Row> => ({
    strategy,
    family: "selection",
    change: { value, low: value - 0.125, high: value + 0.125 },
  });
  const rows = [row("single", 0), row("cons@8", 0.5), row("cons@2", 0), row("short@8", 0.25), row("pass@8", 1)];
  expect(changeChart(summaryOf(rows, { groups: { "small-360m": "open" } })).numbers).toMatchObject([
    { kind: "family", strategies: "cons@8 short@8", change: 0.375, low: 0.25, high: 0.5, group: "open" },
    { kind: "method", name: "cons" },
    { kind: "method", name: "short" },
  ]);
});
