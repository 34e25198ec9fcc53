import { isOracle } from "../../eval/results/row-spec.js";
import type { Row, Summary } from "../../eval/results/summary.js";
import { type Words, wordsOf } from "../../eval/results/wording.js";
import type { Interval } from "../../stats/interval.js";
import { mean } from "../../stats/mean.js";
import { counted, outOf, percent, whole } from "../../support/format.js";
import { groupBy } from "../../support/group-by.js";
import { type Axis, linearAxis } from "../drawing/axes.js";
import { colourAt, type MarkerStyle, MUTED, shapeAt } from "../drawing/palette.js";
import { signedPoints, signedRange } from "../format.js";
import { rateRecords, rowSets } from "../rows.js";
import type { Chart, ChartPanel } from "./chart.js";
import { type Forest, type ForestRow, forestPlot } from "./forest-plot.js";

type ComparedRow = Row & { change: Interval };

/** One model on one dataset, or on their mean: a single method, or the mean over a family's. */
interface Change {
  kind: "family" | "method";
  name: string;
  model: string;
  dataset: string;
  isMean: boolean;
  rows: ComparedRow[];
  /** The smallest count of scored questions among `rows`. */
  questions: number;
  interval: Interval;
}

const NO_GROUP = "no group";

export function changeChart(summary: Summary): Chart {
  const words = wordsOf(summary);
  const changes = changesOf(summary);
  const models = [...new Set(changes.map((change) => change.model))];
  const datasets = [...new Set(changes.flatMap(({ dataset, isMean }) => (isMean ? [] : dataset)))];
  const groupsByModel = new Map(Object.entries(summary.groups));
  const groupOf = (model: string): string => groupsByModel.get(model) ?? NO_GROUP;
  const groups = [...new Set(models.map(groupOf))];
  const markerOf = (model: string): MarkerStyle => ({
    colour: colourAt(models.indexOf(model)),
    shape: shapeAt(groups.length > 1 ? groups.indexOf(groupOf(model)) : models.indexOf(model)),
  });

  const baselines = [...new Set(summary.panels.map((panel) => panel.baseline))];
  const subtitle = baselines.length === 1 ? `Against ${baselines[0]}` : "Against each model's baseline";
  const sectionOf = (name: string, marks: Change[]): Forest["sections"][number] => ({
    heading: `${name} (${questionsOf(marks)})`,
    estimates: marks.map((change) => estimateOf(change, markerOf(change.model), words)),
  });
  const panelsOf = (kind: Change["kind"]): Change[][] => [
    ...groupBy(
      changes.filter((change) => change.kind === kind),
      titleOf,
    ).values(),
  ];
  // The mean of a single method would show that method twice.
  const families = panelsOf("family").filter((members) => members.some(({ rows }) => rows.length > 1));
  const methods = panelsOf("method");

  // Every panel has the same axis and every dataset, so that panels can be read across.
  const panelPerName = (group: string, members: Change[]): ChartPanel => {
    const means = members.filter(({ isMean }) => isMean);
    const sections = datasets.map((dataset) => {
      const marks = members.filter((change) => !change.isMean && change.dataset === dataset);
      return marks.length > 0 ? sectionOf(dataset, marks) : { heading: `${dataset}: not run`, estimates: [] };
    });
    if (means.length > 0) sections.push(sectionOf("Mean of the above", means));
    const title = titleOf(members[0] as Change);
    return { group, plot: forestPlot({ title, subtitle, x: axisFor(changes, words), neutral: 0, sections }) };
  };
  // With one dataset, a panel for each method would hold a single row.
  const panelPerDataset = (title: string): ChartPanel => {
    const sections = [...families, ...methods].map((marks) => sectionOf(titleOf(marks[0] as Change), marks));
    return { group: title, plot: forestPlot({ title, subtitle, x: axisFor(changes, words), neutral: 0, sections }) };
  };

  return {
    name: "change-vs-baseline",
    title: "Change against the baseline",
    caption:
      "Right of the zero line is a gain. Bars are paired 95% intervals, and a hollow mark's bar holds zero, so it " +
      "may be chance. Each method is taken at its largest n. A family's bars are averaged, which errs on the wide side.",
    whenEmpty: "Add a strategy besides the baseline, such as --strategy cons@8, to draw this chart.",
    legend: [
      ...models.map((model) => ({ text: model, marker: markerOf(model) })),
      ...(groups.length > 1
        ? groups.map((text, index) => ({ text, marker: { colour: MUTED, shape: shapeAt(index) } }))
        : []),
    ],
    panels:
      datasets.length > 1
        ? [
            ...methods.map((members) => panelPerName("By method", members)),
            ...families.map((members) => panelPerName("By family", members)),
          ]
        : datasets.map(panelPerDataset),
    numbers: changes.map(({ kind, name, model, dataset, rows, questions, interval: { value, low, high } }) => ({
      ...{ kind, name, model, group: groupsByModel.get(model) ?? null, dataset },
      ...{ strategies: rows.map((row) => row.strategy).join(" "), change: value, low, high, questions },
      ...rateRecords((kind === "method" && rows[0]) || {}),
    })),
  };
}

function titleOf({ kind, name, rows }: Change): string {
  return kind === "family" ? `Mean of the ${name} methods` : (rows[0] as Row).strategy;
}

/** One count, or each mark's where they differ. */
function questionsOf(marks: readonly Change[]): string {
  const counts = marks.map(({ questions }) => questions);
  return new Set(counts).size === 1
    ? counted(counts[0] as number, "question")
    : `${counts.map(whole).join(" and ")} questions`;
}

function axisFor(changes: readonly Change[], words: Words): Axis {
  const bounds = changes.flatMap(({ interval }) => [interval.low, interval.high]);
  return linearAxis(`Change in ${words.measure} (points)`, [0, ...bounds], (value) => signedPoints(value, 0));
}

function estimateOf(
  { kind, model, dataset, interval, rows, questions }: Change,
  marker: MarkerStyle,
  words: Words,
): ForestRow {
  const text = signedPoints(interval.value);
  const { correctionRate, misjudgmentRate, equalVote }: Partial<Row> = (kind === "method" && rows[0]) || {};
  return {
    interval,
    marker: { ...marker, hollow: interval.low <= 0 && interval.high >= 0 },
    text,
    tooltip: [
      model,
      `${dataset}, ${counted(questions, "question")}`,
      rows.map((row) => row.strategy).join(", "),
      `${text} points (${signedRange(interval)})`,
      correctionRate && `Corrected ${outOf(correctionRate)} ${words.wrong} drafts`,
      misjudgmentRate && `Misjudged ${outOf(misjudgmentRate)} ${words.right} drafts`,
      equalVote &&
        `${signedPoints(equalVote.change.value)} against a plain vote at equal tokens (${percent(equalVote.accuracy)})`,
    ].filter((line) => typeof line === "string"),
  };
}

function changesOf(summary: Summary): Change[] {
  const sets = rowSets(summary).sort((a, b) => Number(a.isMean) - Number(b.isMean));
  return sets.flatMap(({ model, dataset, isMean, rows, partial }) => {
    const baseline = summary.panels.find((panel) => panel.model === model)?.baseline;
    // The mean of one dataset would repeat it.
    const compared = [...rows, ...partial.filter((row) => row.onlyOn?.length !== 1)].filter(
      (row): row is ComparedRow => row.change !== null && row.strategy !== baseline && !isOracle(row),
    );
    const largest = [...groupBy(compared, (row) => `${row.family} ${row.method}`).values()].map((sweep) =>
      sweep.reduce((a, b) => (b.n > a.n ? b : a)),
    );
    const change = (kind: Change["kind"], name: string, members: ComparedRow[]): Change => {
      const each = (part: keyof Interval): number => mean(members.map((row) => row.change[part]));
      const interval = { value: each("value"), low: each("low"), high: each("high") };
      const questions = Math.min(...members.map((row) => row.questions));
      return { kind, name, model, dataset, isMean, rows: members, questions, interval };
    };
    return [
      // No mean for the baselines, which are unrelated methods, nor across datasets, where a family's members differ.
      ...[...groupBy(largest, (row) => row.family)]
        .filter(([family]) => family !== "baseline" && !isMean)
        .map(([family, members]) => change("family", family, members)),
      ...largest.map((row) => change("method", row.method, [row])),
    ];
  });
}
