import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { jsonLines, saveFile, scratchFolder } from "./support/data-files.js";
import { CLI, startNode } from "./support/processes.js";

const thinkfold = (...args: string[]) => startNode([CLI, ...args]).ended;

const ROWS = [
  { problem: "Add 3 and 4.", steps: ["3 + 4 = 7", "The answer is 7."], label: -1 },
  { problem: "Multiply 6 by 7.", steps: ["It is 6 sevens.", "6 * 7 = 41"], label: 1 },
];
const measure = (verifier: string, ...flags: string[]) => {
  const data = saveFile("set.jsonl", jsonLines(ROWS));
  return thinkfold("verifier", "eval", data, "--verifier", verifier, "--out", scratchFolder(), ...flags);
};

test("verifier eval measures the example verifier", async () => {
  const { status, stdout } = await measure("examples/arithmetic-verifier.js", "--json");
  expect([status, JSON.parse(stdout)]).toMatchObject([0, { f1: 1, rows: [{ dataset: "set", solutions: 2 }] }]);
});

test("a verifier that fails on some solutions ends with 1, after the figures for the others", async () => {
  const code = 'export default ({ steps }) => steps.map((step) => (step.includes("41") ? NaN : 1));';
  const { status, stdout, stderr } = await measure(saveFile("half.mjs", code), "--json");
  expect([status, JSON.parse(stdout)]).toMatchObject([1, { f1: null, rows: [{ solutions: 1, failed: 1 }] }]);
  expect(stderr).toMatch(/half\.mjs" gave "NaN"/);
});

test.each([
  [["self"], "self:MODEL"],
  [["judge:m", "--threshold", "50"], "--threshold must be a number from 0 to 1"],
  [["judge:m", "--max-cost", "1"], "--prices"],
])("verifier eval --verifier %j is a wrong call", async ([verifier, ...flags], message) => {
  expect(await measure(verifier, ...flags)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test("report takes a training's folder, alone or beside a run's", async () => {
  const folder = scratchFolder();
  const curve = (selection: string, labels: number) => ({
    ...{ labeller: "existing", unit: "labels", selection },
    points: [{ labels, tokens: 0, scores: [0.4] }],
  });
  const about = { backbone: "small", data: "train", test: "test", testRows: 9, metric: "f1" };
  const curves = {
    format: "thinkfold-annotation",
    version: 1,
    ...about,
    curves: [curve("active", 5), curve("all", 20)],
  };
  writeFileSync(join(folder, "annotation.json"), JSON.stringify(curves));
  expect(await thinkfold("report", folder)).toMatchObject({ status: 0, stdout: expect.stringContaining("(4.0×)") });
  expect((await thinkfold("report", folder, "test/fixtures/run-v1", "--out", join(folder, "both.html"))).status).toBe(
    0,
  );
  const charts = [
    "report-charts/score-vs-annotation",
    "both-charts/score-vs-annotation",
    "both-charts/accuracy-vs-tokens",
  ];
  expect(charts.filter((chart) => !existsSync(join(folder, `${chart}.svg`)))).toEqual([]);
});
