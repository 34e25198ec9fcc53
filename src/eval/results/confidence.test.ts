import { expect, test } from "vitest";
import { evaluated, sums } from "../../../test/support/evaluations.js";
import { inputOf, madeUpRow } from "../../../test/support/report-inputs.js";
import { temporaryFolder } from "../../../test/support/tiny-files.js";
import { coverageChart } from "../../report/charts/coverage.js";
import { latencyChart } from "../../report/charts/latency.js";
import { randomStream } from "../../support/random.js";
import { Confidences, measuredConfidence } from "../measure/confidences.js";
import { readReport } from "../store/stored-report.js";
import { safeThreshold } from "./confidence.js";

test("shuffles that agree are stored once, and a confidence that is none is left out", () => {
  const confidences = new Confidences();
  for (const confidence of [2 / 3, 2 / 3, 1, null, Number.NaN, -1, 7]) confidences.add({ confidence }, 1);
  confidences.add({ confidence: 1 }, 0);
  expect(confidences.stored).toEqual({
    confidenceKind: "share",
    confidences: [
      [0.667, 1, 0.25],
      [1, 1, 0.125],
      [1, 0, 0.125],
    ],
  });
});

test("live and replayed confidences reach the rows, and come back from the folder", async () => {
  const sure = async (run) => {
    const number = Number(/\d+/.exec(run.task.prompt.messages.at(-1).content.split("What is").at(-1))[0]);
    const confidence = [0.9, 0.9, 0.2, null][number];
    return { answer: String(number === 0 ? 100 : 0), text: "", confidence, confidenceKind: "calibrated" };
  };
  const folder = await temporaryFolder();
  const summary = await evaluated(sums(4), { strategies: ["single", "pass@4", "cons@4", sure] }, folder);
  expect(summary.rows.map((row) => row.confidenceKind)).toEqual([null, null, "share", "calibrated"]);
  expect(summary.rows[0]).toMatchObject({ calibrationError: null, brierScore: null });
  expect(summary.rows[3].calibrationError).toBeCloseTo((0.8 + 0.2) / 3, 9);
  expect(summary.rows[3].brierScore).toBeCloseTo((0.01 + 0.81 + 0.04) / 3, 9);
  const [vote, own] = summary.panels[0].coverage;
  expect(vote.curve.at(-1)).toMatchObject({ answered: 1, accuracy: expect.closeTo(summary.rows[2].accuracy, 5) });
  expect(own.curve.map(({ answered, accuracy }) => [answered, accuracy])).toEqual([
    [0.5, 0.5],
    [0.75, 1 / 3],
    [1, 0.25],
  ]);
  expect((await readReport([folder])).summary.rows[3].brierScore).toBeCloseTo(summary.rows[3].brierScore, 9);
});

test("of a wide sweep the chart draws auto, the larger votes and little else, and its numbers hold all", () => {
  const sweeps = ["cons", "adaptive", "short"].flatMap((method) => [4, 16, 64].map((n) => `${method}@${n}`));
  const strategies = [...sweeps, "auto:effort=0.1", "auto:effort=0.9", "auto"];
  const coverage = strategies.map((strategy) => ({ strategy, curve: [{ threshold: 0, answered: 1, accuracy: 0.5 }] }));
  const rows = strategies.map((strategy, tokens) => madeUpRow({ strategy, tokens }));
  const chart = coverageChart(inputOf({ rows, panels: [{ ...rows[0], coverage }] }).summary);
  expect(chart.legend.map(({ text }) => text)).toEqual([
    "auto",
    "auto:effort=0.9",
    "cons@64",
    "cons@16",
    "adaptive@64",
  ]);
  expect(chart.numbers).toHaveLength(12);
});

test("waiting is measured against the largest plain vote", () => {
  const waits = { "cons@4": 50, "cons@64": 100, auto: 250 };
  const rows = Object.entries(waits).map(([strategy, chainTokens]) => madeUpRow({ strategy, chainTokens }));
  expect(latencyChart(inputOf({ rows }).summary).numbers.map((row) => row.timesItsWait)).toEqual([0.5, 1, 2.5]);
});

test("a threshold lets through just the confidences that were counted, though they are stored rounded", () => {
  const random = randomStream(1);
  const stored = (confidence) => measuredConfidence({ confidence }).confidence;
  const fractions = [...Array(64).keys()].flatMap((n) => [...Array(n + 2).keys()].map((k) => k / (n + 1)));
  for (const confidences of [fractions, [0.9656, 0.9654, 1, 0], Array.from({ length: 300 }, random)]) {
    const steps = [...new Set(confidences.map(stored))].sort((a, b) => b - a);
    for (const [index, step] of steps.entries()) {
      const threshold = safeThreshold(step, steps[index + 1]);
      expect(confidences.filter((one) => one >= threshold !== stored(one) >= step)).toEqual([]);
    }
  }
  expect([safeThreshold(0.966, 0.9), safeThreshold(0.966, 0.965), safeThreshold(0)]).toEqual([0.96, 0.9655, 0]);
});
