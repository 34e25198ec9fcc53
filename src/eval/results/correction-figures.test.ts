import fc from "fast-check";
import { expect, test } from "vitest";
import { MARKED, modelSaying } from "../../../test/support/correcting.js";
import { evaluated, sums } from "../../../test/support/evaluations.js";
import { holds } from "../../../test/support/seeded.js";
import { runs, summaryOfCells } from "../../../test/support/summaries.js";
import { temporaryFolder } from "../../../test/support/tiny-files.js";
import { showSummary } from "../../cli/show-summary.js";
import { changeChart } from "../../report/charts/change.js";
import { tokensChart } from "../../report/charts/tokens.js";
import { rowRecord } from "../../report/rows.js";
import { readReport } from "../store/stored-report.js";
import { correctionRates } from "./correction-figures.js";

const near = (value: number) => expect.closeTo(value, 3);

test("the rates are against the draft whatever the baseline is, on the questions that both scored", () => {
  const scores = { draft: [0, 0, 0, 1, 1, 1, Number.NaN], greedy: runs([1, 7]), rci: [1, 0, 0, 0, 1, Number.NaN, 1] };
  const summary = summaryOfCells([{ scores }], "greedy");
  expect(summary.rows.map((row) => row.correctionRate)).toEqual([
    null,
    null,
    { value: 1 / 3, low: near(0.0615), high: near(0.7923), count: 1, of: 3 },
  ]);
  expect(rowRecord(summary.rows[2])).toMatchObject({ change: -0.5, misjudgmentRate: 0.5, misjudgmentRateOf: 2 });
  expect(showSummary(summary, 80)).toMatch(/rci +33\.3% \(6 to 79\), 1 of 3 +50\.0% \(9 to 91\), 1 of 2/);
});

test("a rate with nothing to count is null", () => {
  expect(correctionRates([1, 0], [1, 1]).correctionRate).toBeNull();
  expect(correctionRates([1, 0], [0, 0]).misjudgmentRate).toBeNull();
});

test("with partial scores too, the change is what was corrected less what was misjudged", () => {
  const score = fc.nat(5).map((fifths) => fifths / 5);
  holds(
    fc.property(fc.array(fc.tuple(score, score)), (pairs) => {
      const rates = correctionRates(...[0, 1].map((side) => pairs.map((pair) => pair[side])));
      const change = pairs.reduce((sum, [after, before]) => sum + after - before, 0);
      expect((rates.correctionRate?.count ?? 0) - (rates.misjudgmentRate?.count ?? 0)).toBeCloseTo(change, 9);
      for (const rate of Object.values(rates).filter(Boolean))
        expect([0, rate.low, rate.value, rate.high, 1].every((x, at, all) => x >= (all[at - 1] ?? 0))).toBe(true);
    }),
  );
});

test("no interval has zero width because nothing changed, or all was right or wrong", () => {
  const scores = { draft: runs([0, 20]), same: runs([0, 20]), mends: runs([1, 20]) };
  const { rows, means } = summaryOfCells(["a", "b"].map((dataset) => ({ dataset, scores })));
  expect(rows.slice(0, 3)).toMatchObject([
    { low: 0, high: near(0.1611), change: { low: 0, high: 0 } },
    { change: { value: 0, low: near(-0.1611), high: near(0.1611) } },
    { low: near(0.8389), high: 1, change: { low: near(0.6777), high: 1 } },
  ]);
  expect(means[1]).toMatchObject({ high: near(0.0876), change: { low: near(-0.0876), high: near(0.0876) } });
});

test("a live row gets the vote at its tokens, and none is called equal beyond the pool", () => {
  const scores = { draft: [0, 1], rci: [1, 1], cove: [1, 1] };
  const votes = () => [0.2, 0.4, 0.6, 0.7];
  const summary = summaryOfCells([
    { dataset: "a", scores, votes, tokens: { rci: 250, cove: 900 } },
    { dataset: "b", scores, votes, tokens: { rci: 250, cove: 400 } },
  ]);
  const equal = { equalVote: { n: 2.5, accuracy: near(0.5), change: { value: near(0.5) } }, cheaperVote: null };
  const cheaper = { equalVote: null, cheaperVote: { n: 4, accuracy: 0.7 } };
  expect(summary.rows).toMatchObject([{ equalVote: null }, equal, cheaper, {}, equal, { equalVote: { n: 4 } }]);
  expect(summary.means).toMatchObject([{}, equal, cheaper]);
  expect(summary.warnings).toEqual([expect.stringMatching(/on a: The whole pool of 4 samples is cheaper than cove/)]);
});

test("a mean pools the counts, and one that lacks a dataset says so and stays off the Pareto front", () => {
  const summary = summaryOfCells([
    { dataset: "a", scores: { draft: [1, 1], rci: [1, 0], rarr: [1, 1] } },
    { dataset: "b", scores: { draft: [0, 0, 0, 1], rci: [1, 0, 0, 1] } },
    { dataset: "c", scores: { draft: [0, 1], rci: [0, 1], rarr: [1, 1] } },
  ]);
  expect(summary.means.map((row) => row.onlyOn)).toEqual([undefined, undefined, ["a", "c"]]);
  expect(summary.means.slice(1)).toMatchObject([
    { correctionRate: { count: 1, of: 4 }, misjudgmentRate: { count: 1, of: 4 }, change: { value: near(-0.25 / 3) } },
    { questions: 4, accuracy: 1, change: { value: 0.25 } },
  ]);
  expect(showSummary(summary)).toContain("* rarr ran only on a, c.");
  expect(tokensChart(summary).numbers.filter((row) => row.dataset === "mean")).toHaveLength(2);
  expect(changeChart(summary).panels[1].plot.rows.headings.map(({ text }) => text)).toEqual([
    "a (2 questions)",
    "b: not run",
    "c (2 questions)",
    "Mean of the above (4 questions)",
  ]);
});

test("the verdict says which corrections helped, which hurt and which cannot be told", () => {
  const draft = runs([0, 20], [1, 20]);
  const scores = { draft, up: runs([0, 8], [1, 32]), down: runs([0, 32], [1, 8]), few: runs([0, 17], [1, 23]) };
  const cell = { scores, votes: (question) => Array(4).fill(draft[question]) };
  const { verdicts, meanVerdicts } = summaryOfCells([cell, { ...cell, dataset: "more" }]);
  expect(verdicts[0].sentences.slice(-5)).toEqual([
    expect.stringMatching(/^Self-correction helped the draft with up, \+30\.0 points \(\+/),
    expect.stringMatching(/^Self-correction hurt the draft with down, -30\.0 points/),
    "The data cannot tell whether self-correction helped or hurt the draft with few.",
    "A plain vote at equal tokens did worse than up.",
    "A plain vote at equal tokens did better than down.",
  ]);
  expect(meanVerdicts[0].sentences[1]).toMatch(/helped the draft with up, .*; few, \+7\.5 points/);
  const handful = summaryOfCells([{ scores: { draft: runs([0, 6]), up: runs([1, 6]) } }]);
  expect(handful.verdicts[0].correction).toEqual([
    "The draft scored 0.0% at 100 tokens.",
    expect.stringContaining("cannot tell"),
  ]);
});

test("a draft that has no row still counts in the verdicts, and the browser has it and the rounds", async () => {
  const [folder, model] = [await temporaryFolder(), modelSaying({ draft: "The answer is: 100" })];
  const summary = await evaluated(sums(1), { models: [model], strategies: ["rci", "cove"], prompts: MARKED }, folder);
  expect(summary.rows.map((row) => [row.strategy, row.misjudgmentRate.of])).toEqual([
    ["rci", 1],
    ["cove", 1],
  ]);
  expect(summary.verdicts[0].sentences[0]).toMatch(/^Keep draft /);
  const { value: question } = await (await readReport([folder])).questions.next();
  expect(question.outcomes.map(({ strategy, rounds }) => [strategy, rounds?.[0].before])).toEqual([
    ["rci", "100"],
    ["cove", "100"],
    ["draft", undefined],
  ]);
});
