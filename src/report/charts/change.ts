import { groupBy } from "../../core/group-by.js";
import type { Interval, Row, Summary } from "../../eval/summary.js";
import { type Axis, linearAxis } from "../drawing/axes.js";
import { colourAt, type Marker, MUTED, shapeAt } from "../drawing/palette.js";
import { signed, signedRange } from "../format.js";
import { isOracle, rowSets } from "../rows.js";
import type { Chart, ChartPanel } from "./chart.js";
import { type Estimate, type Forest, forestPlot } from "./forest-plot.js";

/** One model on one dataset: a single method, or the mean over a family's. */
interface Change {
  kind: "family" | "method";
  name: string;
  model: string;
  dataset: string;
  strategies: string[];
  interval: Interval;
}

type ComparedRow = Row & { change: Interval };

const NO_GROUP = "no group";

export function changeChart(summary: Summary): Chart {
  const changes = changesOf(summary);
  const models = [...new Set(changes.map((change) => change.model))];
  const groupsByModel = new Map(Object.entries(summary.groups));
  const groupOf = (model: string): string => groupsByModel.get(model) ?? NO_GROUP;
  const groups = [...new Set(models.map(groupOf))];
  const markerOf = (model: string): Marker => ({
    colour: colourAt(models.indexOf(model)),
    shape: shapeAt(groups.indexOf(groupOf(model))),
  });

  const baselines = [...new Set(summary.panels.map((panel) => panel.baseline))];
  const subtitle = baselines.length === 1 ? `Against ${baselines[0]}` : "Against each model's baseline";
  const [families = [], methods = []] = ["family", "method"].map((kind) => changes.filter((c) => c.kind === kind));

  const sectionsOf = (members: Change[], headingOf: (change: Change) => string): Forest["sections"] =>
    [...groupBy(members, headingOf)].map(([heading, marks]) => ({
      heading,
      estimates: marks.map((change) => estimateOf(change, markerOf(change.model))),
    }));
  const panelPerName = (group: string, all: Change[]): ChartPanel[] =>
    [...groupBy(all, titleOf)].map(([title, members]) => {
      const sections = sectionsOf(members, (change) => change.dataset);
      return { group, plot: forestPlot({ title, subtitle, x: axisFor(all), neutral: 0, sections }) };
    });
  // With one dataset, a panel for each method would hold a single row.
  const panelPerDataset = (): ChartPanel[] =>
    [...groupBy([...families.filter((c) => c.strategies.length > 1), ...methods], (c) => c.dataset)].map(
      ([title, members]) => ({
        group: title,
        plot: forestPlot({ title, subtitle, x: axisFor(members), neutral: 0, sections: sectionsOf(members, titleOf) }),
      }),
    );

  return {
    name: "change-vs-baseline",
    title: "Change against the baseline",
    reading:
      "Right of the zero line is a gain, and a bar that crosses it may be chance. Each method is taken at its " +
      "largest n. Bars are paired 95% intervals; those of a mean are averaged, which errs on the wide side.",
    whenEmpty: "Add a strategy besides the baseline, such as --strategy cons@8, to draw this chart.",
    legend: [
      ...models.map((model) => ({ text: model, marker: markerOf(model) })),
      ...(groups.length > 1
        ? groups.map((text, index) => ({ text, marker: { colour: MUTED, shape: shapeAt(index), hollow: true } }))
        : []),
    ],
    panels:
      new Set(changes.map((change) => change.dataset)).size > 1
        ? [...panelPerName("By family", families), ...panelPerName("By method", methods)]
        : panelPerDataset(),
    numbers: changes.map(({ kind, name, model, dataset, strategies, interval: { value, low, high } }) => ({
      kind,
      name,
      model,
      group: groupsByModel.get(model) ?? null,
      dataset,
      strategies: strategies.join(" "),
      change: value,
      low,
      high,
    })),
  };
}

function titleOf({ kind, name, strategies }: Change): string {
  return kind === "family" ? `Mean of the ${name} methods` : strategies.join();
}

function axisFor(changes: readonly Change[]): Axis {
  const bounds = changes.flatMap(({ interval }) => [interval.low, interval.high]);
  return linearAxis("Change in accuracy (points)", [0, ...bounds], (value) => signed(value, 0));
}

function estimateOf({ model, dataset, interval, strategies }: Change, marker: Marker): Estimate {
  const text = signed(interval.value);
  return {
    interval,
    marker,
    text,
    tip: [model, dataset, strategies.join(", "), `${text} points (${signedRange(interval)})`],
  };
}

function changesOf(summary: Summary): Change[] {
  return rowSets(summary).flatMap(({ model, dataset, isMean, rows }) => {
    if (isMean) return [];
    const baseline = summary.panels.find((panel) => panel.model === model && panel.dataset === dataset)?.baseline;
    const compared = rows.filter(
      (row): row is ComparedRow => row.change !== null && row.strategy !== baseline && !isOracle(row),
    );
    const largest = [...groupBy(compared, (row) => row.method).values()].map((sweep) =>
      sweep.reduce((a, b) => (b.n > a.n ? b : a)),
    );
    const change = (kind: Change["kind"], name: string, members: ComparedRow[]): Change => {
      const mean = (part: keyof Interval): number =>
        members.reduce((sum, row) => sum + row.change[part], 0) / members.length;
      const interval = { value: mean("value"), low: mean("low"), high: mean("high") };
      return { kind, name, model, dataset, strategies: members.map((row) => row.strategy), interval };
    };
    return [
      // The baselines have nothing in common that a mean would measure.
      ...[...groupBy(largest, (row) => row.family)]
        .filter(([family]) => family !== "baseline")
        .map(([family, members]) => change("family", family, members)),
      ...largest.map((row) => change("method", row.method, [row])),
    ];
  });
}
