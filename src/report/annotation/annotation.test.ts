import { readFile, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/data-files.js";
import { inputOf } from "../../../test/support/report-inputs.js";
import type { Curve, Curves } from "../../training/curves.js";
import { writeAnnotationReport, writeReport } from "../write.js";
import { annotationChart } from "./chart.js";
import { comparisonsOf } from "./comparisons.js";
import { sortFolders } from "./read.js";
import { paragraphsOf } from "./wording.js";

/** Each point is a number of labels, then the seeds' scores. */
const curve = (labeller: string, selection: Curve["selection"], each: number, ...points: number[][]): Curve => ({
  labeller,
  selection,
  unit: each === 0 ? "labels" : "tokens",
  points: points.map(([labels, ...scores]) => ({ labels, tokens: labels * each, scores })),
});
const training = (curves: Curve[], more: Partial<Curves> = {}): Curves => ({
  ...{ format: "thinkfold-annotation", version: 1, backbone: "small", data: "train", test: "test" },
  ...{ testRows: 400, metric: "f1", curves, ...more },
});

const judged = training([
  curve("judge", "active", 100, [40, 0.3, 0.5], [10, 0.1, 0.3], [20, 0.25, 0.35], [80, 0.5, 0.5], [5, 0.45]),
  curve("judge", "random", 100, [10, 0.2], [80, 0.35]),
  curve("judge", "all", 100, [160, 0.4]),
]);
const others = training([curve("rollouts", "all", 1000, [160, 0.3]), curve("consensus", "all", 1100, [160, 0.6])]);
const existing = training([curve("existing", "active", 0, [10, 0.3]), curve("existing", "all", 0, [30, 0.3])]);

test("a star's ratio is read at the measured point from which the curve scores as much", () => {
  const comparisons = comparisonsOf([judged, others, judged]);
  const [{ plot }, ...more] = annotationChart(comparisons).panels;
  expect(more).toEqual([]);
  expect(plot.dots.flatMap(({ label }) => label?.join(": ") ?? [])).toEqual([
    "judge: 4.0× the cost",
    "rollouts: 80.0× the cost",
    "consensus",
  ]);
  expect(plot.notes).toEqual(["Active selection does not hold the score of consensus, all labelled."]);
  expect(plot.x.ticks[0]).toEqual({ value: 512, label: "2⁹" });
  expect(paragraphsOf(comparisons[0])[0]).toBe(
    "Labelling everything with judge gives an F1 of 40.0 for 16,000 tokens. " +
      "Active selection holds that score from 4,000 tokens (4.0×). Random selection does not hold that score.",
  );
});

test("existing labels are charted by count, and another test has a panel of its own", () => {
  const chart = annotationChart(comparisonsOf([judged, existing, { ...judged, metric: "auc" }]));
  expect(chart.panels.map(({ plot }) => [plot.x.title.split(" (")[0], plot.y.title.split(" ")[0]])).toEqual([
    ["Annotation tokens", "F1"],
    ["Solutions labelled", "F1"],
    ["Annotation tokens", "AUC"],
  ]);
  expect(chart.numbers.filter(({ labeller }) => labeller === "existing")).toMatchObject([
    { labels: 10, tokens: null },
    { labels: 30, tokens: null, activeReachesAt: 10, costRatio: 3 },
  ]);
});

test("it writes the page, the chart and its numbers, where a name stays text and no cost has a place", async () => {
  const folder = scratchFolder();
  const name = "=<b>x</b>";
  const free = training([curve(name, "active", 5, [0, 0.5]), curve(name, "all", 5, [8, 0.5])], { backbone: name });
  const { files } = await writeAnnotationReport([free], folder);
  expect(files.map((file) => relative(folder, file))).toEqual([
    "report.html",
    join("report-charts", "score-vs-annotation.svg"),
    join("report-charts", "score-vs-annotation.csv"),
  ]);
  const [page, svg, csv] = await Promise.all(files.map((file) => readFile(file, "utf8")));
  for (const text of [page, svg]) expect(text).not.toMatch(/<b>|NaN|Infinity/);
  expect(parse(csv, { columns: true })).toMatchObject([{ labeller: `'${name}` }, { costRatio: "" }]);
});

test("a run's page has the chart only beside a training", async () => {
  const file = join(scratchFolder(), "page.html");
  const { files } = await writeReport(inputOf({}), file, [judged]);
  expect(await readFile(file, "utf8")).toMatch(/id="score-vs-annotation".*id="labels"/s);
  await writeReport(inputOf({}), file);
  expect(await readFile(file, "utf8")).not.toContain("score-vs-annotation");
  await expect(readFile(files[1])).rejects.toThrow("ENOENT");
});

async function folderWith(name: string, text: string): Promise<string> {
  const folder = scratchFolder();
  await writeFile(join(folder, name), text);
  return folder;
}

test("folders are sorted into runs and trainings", async () => {
  const folder = await folderWith("annotation.json", JSON.stringify(judged));
  expect(await sortFolders(["run", folder])).toEqual({ runs: ["run"], trainings: [judged] });
});

test.each([
  ["annotation.json", JSON.stringify(judged).slice(0, 99), "annotation.json, line 1: "],
  ["annotation.json", JSON.stringify(training([curve("a", "all", 1, [1])])), "curves.0.points.0.scores"],
  ["annotation.json", JSON.stringify({ version: 2 }), "from a newer thinkfold"],
  ["training.json", "{}", "--compare"],
])("a folder with a wrong %s is refused (%#)", async (name, text, message) => {
  await expect(sortFolders([await folderWith(name, text)])).rejects.toThrow(message);
});
