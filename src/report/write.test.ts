import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { parse } from "csv-parse/sync";
import { afterEach, beforeEach, expect, test } from "vitest";
import { fullInput, inputOf, madeUpInput, madeUpRow, smallInput } from "../../test/support/report-inputs.js";
import type { Row } from "../eval/results/summary.js";
import { writeReport } from "./write.js";

const CHARTS = [
  "accuracy-vs-tokens",
  "accuracy-vs-latency",
  "accuracy-vs-generation-budget",
  "accuracy-vs-token-budget",
  "change-vs-baseline",
  "accuracy-vs-share-answered",
  "signal-auc",
];

let folder: string;
let file: string;
beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), "thinkfold-report-"));
  file = join(folder, "report.html");
});
afterEach(() => rm(folder, { recursive: true, force: true }));

test("it writes the page, each chart with its numbers, and the rows", async () => {
  const input = fullInput();
  const { files } = await writeReport(input, file);
  const beside = [...CHARTS.flatMap((name) => [`${name}.svg`, `${name}.csv`]), "rows.csv"];
  expect(files.map((each) => relative(folder, each))).toEqual([
    "report.html",
    ...beside.map((name) => join("report-charts", name)),
  ]);
  const rows: Row[] = parse(await readFile(join(folder, "report-charts", "rows.csv")), { columns: true });
  expect(rows.map((row) => row.strategy)).toEqual(input.summary.rows.map((row) => row.strategy));
});

test("saved text has no outline, which LibreOffice would paint over the letters", async () => {
  const { files } = await writeReport(fullInput(), file);
  for (const each of files.filter((name) => name.endsWith(".svg"))) {
    const texts = (await readFile(each, "utf8")).match(/<text[^>]*>/g);
    expect(texts?.filter((tag) => tag.includes("stroke"))).toEqual([]);
  }
});

test("the text of the manual's charts has no outline either", async () => {
  const images = new URL("../../docs/images/", import.meta.url);
  for (const name of (await readdir(images)).filter((each) => each.endsWith(".svg"))) {
    expect(/<text[^>]*stroke/.test(await readFile(new URL(name, images), "utf8")), name).toBe(false);
  }
});

test("the same input gives the same page", async () => {
  await writeReport(smallInput(), file);
  const first = await readFile(file, "utf8");
  await writeReport(smallInput(), file);
  expect(await readFile(file, "utf8")).toBe(first);
});

test("charts that no longer apply are removed and explained, and the user's files stay", async () => {
  await writeReport(fullInput(), file);
  await writeFile(join(folder, "report-charts", "mine.svg"), "");
  await writeReport(inputOf({ rows: [madeUpRow()] }), file);
  expect((await readdir(join(folder, "report-charts"))).sort()).toEqual([
    "accuracy-vs-tokens.csv",
    "accuracy-vs-tokens.svg",
    "mine.svg",
    "rows.csv",
  ]);
  expect((await readFile(file, "utf8")).match(/Add [^<]*--strategy/g)).toHaveLength(6);
});

test("estimated counts of tokens are marked, and others are not", async () => {
  const counts = { tokens: 111, promptTokens: 222, verifierTokens: 333, cost: 0.5, seconds: null };
  const rows = [madeUpRow({ ...counts, tokensEstimated: true }), madeUpRow({ ...counts, strategy: "cons@2" })];
  await writeReport(inputOf({ rows }), file);
  expect((await readFile(file, "utf8")).match(/(?<=<td[^>]*>)≈?(111|222|333|500)(?=<)/g)).toEqual(
    ["≈", ""].flatMap((mark) => ["111", "222", "333", "500"].map((count) => mark + count)),
  );
});

const ZERO = { accuracy: 0, low: 0, high: 0, tokens: 0 };
test.each<[string, Partial<Row>[]]>([
  ["no rows", []],
  ["every question failed", [{ accuracy: null, low: null, high: null, questions: 0, failed: 9, tokens: 0 }]],
  ["nothing but zeros", [ZERO, { ...ZERO, strategy: "cons@4" }, { ...ZERO, strategy: "budget@0", family: "budget" }]],
  ["all right, with no interval", [{ accuracy: 1, low: null, high: null }]],
  ["only a reference", [{ reference: true }]],
  ["only the ceiling", [{ strategy: "pass@4" }]],
])("no broken number is shown with %s", async (_, rows) => {
  const unconstrained = { accuracy: { value: 0, low: 0, high: 0 }, tokens: 0 };
  const panels = [{ model: "small-360m", dataset: "arithmetic", baseline: "single", unconstrained, signals: [] }];
  const { files } = await writeReport(inputOf({ rows: rows.map(madeUpRow), panels }), file);
  for (const each of files) {
    const shown = (await readFile(each, "utf8")).replace(/<script>.*<\/script>| data-(svg|csv)="[^"]*"/gs, "");
    expect(shown).not.toMatch(/NaN|Infinity|∞|undefined|null/);
  }
});

test("the page stays under 20 MB and says what it left out", async () => {
  const input = madeUpInput({ models: ["m"], datasets: ["d"], questions: 5000, suffix: "é<".repeat(500) });
  input.summary.warnings.push("<".repeat(6_000_000));
  input.summary.rows.push(madeUpRow({ model: "long".repeat(2_000_000) }));
  await writeReport(input, file);
  const page = await readFile(file);
  expect(page.length).toBeLessThan(20_000_000);
  expect(page.length).toBeGreaterThan(19_000_000);
  for (const note of ["of the 5,000 questions", "lost their middle", "1 of the warnings", "1 of the tables"]) {
    expect(page.includes(note), note).toBe(true);
  }
});

test("a failure while reading the questions leaves the old page", async () => {
  await writeFile(file, "old");
  const questions = { [Symbol.asyncIterator]: () => ({ next: () => Promise.reject(new Error("torn")) }) };
  await expect(writeReport({ ...smallInput(), questions }, file)).rejects.toThrow("torn");
  expect(await readFile(file, "utf8")).toBe("old");
});

test("a place that cannot be written is named, and no draft is left", async () => {
  await mkdir(file);
  await expect(writeReport(inputOf({}), file)).rejects.toMatchObject({
    code: "file-system",
    message: expect.stringContaining(file),
  });
  expect((await readdir(folder)).sort()).toEqual(["report-charts", "report.html"]);
});
