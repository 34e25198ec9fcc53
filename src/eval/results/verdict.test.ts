import { describe, expect, test } from "vitest";
import { runs, summaryOfRows } from "../../../test/support/summaries.js";
import { showSummary } from "../../cli/show-summary.js";
import { randomStream } from "../../support/random.js";
import { withTrueAccuracy } from "./agreement.js";
import { questionsToDecide } from "./verdict.js";

/** It gets the first `right` of the questions right. */
const row = (strategy, tokens, right, questions, more = {}) => ({
  ...{ strategy, tokens, scores: runs([1, right], [0, questions - right]) },
  ...more,
});
const verdictOf = (rows, evaluation = {}) => summaryOfRows([{ rows }], evaluation).verdicts[0];
const said = ({ sentences }) => sentences.join(" ");

test("the cheapest strategy that is as good wins, and an oracle takes no part", () => {
  const rows = [
    row("single", 100, 600, 1000),
    row("pass@9", 1, 1000, 1000, { oracle: true }),
    row("cons@9", 900, 800, 1000),
    row("cons@3", 300, 795, 1000),
  ];
  const verdict = verdictOf(rows);
  expect(verdict).toMatchObject({ pick: "cons@3", winner: "cons@3", costMeasure: "tokens" });
  expect(verdict.sentences.slice(0, 3)).toEqual([
    "Use cons@3 (79.5% at 300 tokens).",
    expect.stringMatching(
      /^Against what you do today, single .*: \+19\.5 points \(\+1\d\.\d to \+2\d\.\d\); takes 3 times/,
    ),
    expect.stringMatching(/^Against the best, cons@9 .*: -0\.5 points \(.*\); saves 66\.7% of the tokens/),
  ]);
  expect(verdictOf(rows, { margin: 30 }).sentences[0]).toMatch(/^Keep single .*what you do today/);
  expect(verdictOf(rows, { margin: 0 }).winner).toBe("cons@9");
});

test("while the data cannot settle it, it says what to use meanwhile and how many questions would tell", () => {
  const rows = [row("single", 100, 79, 100), row("cons@9", 900, 80, 100)];
  expect(verdictOf(rows)).toMatchObject({ pick: "single", winner: null });
  expect(said(verdictOf(rows))).toContain("use single meanwhile: it may lose up to 5.4 points to cons@9");
  expect(said(verdictOf(rows, { margin: 4 }))).toContain("About 220 questions would tell");
  expect(said(verdictOf([row("single", 100, 78, 100), rows[1]]))).toContain(
    "About 480 questions would measure that gap to within 2 points",
  );
  expect(questionsToDecide({ value: -0.06, low: -0.14, high: 0.02 }, 0.02, 50)).toBe(200);
});

test("a cheaper strategy that probably loses is not the pick, though it is not ruled out", () => {
  const verdict = verdictOf([row("single", 100, 20, 30), row("cons@9", 900, 23, 30)]);
  expect(verdict.pick).toBe("cons@9");
  expect(said(verdict)).toContain("The cheaper single (66.7% at 100 tokens) probably loses more than 2 points");
});

test("a well measured gap that lies on the margin asks for no more questions", () => {
  const text = said(verdictOf([row("single", 100, 781, 1000), row("cons@9", 900, 800, 1000)]));
  expect(text).toContain("so near the margin that more questions would hardly settle it");
});

test("coming first by luck settles nothing", () => {
  const dear = { strategy: "cons@9", tokens: 900, scores: runs([0, 12], [1, 69], [0, 19]) };
  expect(verdictOf([row("single", 100, 70, 100), dear])).toMatchObject({ pick: "single", winner: null });
});

test("the luck of ten shuffles seldom moves a pick whose true loss lies on the margin, and never unsaid", () => {
  // The chance of a right answer on each of 30 questions: auto is 2 points behind, by wins and losses.
  const chances = {
    single: [1, runs([0.6, 24], [0, 6])],
    auto: [10, runs([1, 17], [0.9, 2], [0.4, 2], [0.7, 2], [0, 7])],
    "cons@64": [64, runs([1, 17], [1, 2], [1, 2], [0.3, 2], [0, 7])],
  };
  const verdicts = Array.from({ length: 20 }, (_, seed) => {
    const random = randomStream(seed);
    const shuffled = (chance) => Array.from({ length: 10 }, random).filter((draw) => draw < chance).length / 10;
    const rows = Object.entries(chances).map(([strategy, [tokens, each]]) => ({
      ...{ strategy, tokens, replayed: true },
      scores: each.map(shuffled),
    }));
    return verdictOf(rows, { shuffles: 10 });
  });
  const moved = verdicts.filter(({ pick }) => pick !== "auto");
  expect(moved.length).toBeLessThanOrEqual(2);
  for (const verdict of moved) expect(said(verdict)).toContain("a higher --shuffles");
  expect(verdicts.filter(({ winner }) => winner !== null)).toEqual([]);
});

test("a handful of questions on which all agree decides nothing", () => {
  const verdict = verdictOf([row("single", 100, 5, 5), row("cons@9", 900, 5, 5)]);
  expect([verdict.winner, said(verdict)]).toEqual([null, expect.stringContaining("at least 20 questions")]);
});

test("it never asks for fewer questions than a verdict takes", () => {
  expect(questionsToDecide({ value: -0.4, low: -0.77, high: 0.1 }, 0.02, 5)).toBe(20);
});

test("a different winner by time is named", () => {
  const rows = [row("single", 100, 50, 100, { seconds: 9 }), row("cons@2", 200, 50, 100, { seconds: 3 })];
  expect(verdictOf(rows).sentences.filter((sentence) => sentence.startsWith("By "))).toEqual([
    "By time, cons@2 wins instead.",
  ]);
});

test("a strategy that failed on all but a few questions is not judged on those", () => {
  const failing = { strategy: "cons@2", tokens: 1, scores: runs([1, 3], [Number.NaN, 97]) };
  const verdict = verdictOf([row("single", 100, 50, 100), row("cons@9", 900, 90, 100), failing]);
  expect([verdict.winner, said(verdict)]).toEqual(["cons@9", expect.stringContaining("scored to judge cons@2.")]);
});

test("a tie on every one of a few dozen questions wins with a caution", () => {
  const verdict = verdictOf([row("single", 100, 20, 30), row("cons@9", 900, 20, 30)]);
  expect([verdict.winner, said(verdict)]).toEqual(["single", expect.stringContaining("on 10.0% of others")]);
});

test("a lone strategy is set against the baseline that was run unseen", () => {
  expect(verdictOf([row("single", 100, 40, 100, { shown: false }), row("cons@8", 800, 80, 100)]).winner).toBe("cons@8");
});

test.each([
  ["worse", [row("budget@8", 8, 20, 100), row("budget@16", 16, 40, 100)]],
  ["dearer and no better", [row("cons@4", 400, 80, 100), row("cons@8", 800, 80, 100)]],
])("an unseen baseline is kept where every strategy is %s", (_, rows) => {
  const { sentences } = verdictOf([...rows, row("single", 100, 80, 100, { shown: false })]);
  expect(sentences[0]).toMatch(/^Keep single /);
});

describe("with prices", () => {
  const priced = (model, price, rows, more = {}) => ({
    model,
    prices: { prompt: price, generated: price },
    rows,
    ...more,
  });
  const large = priced("large", 10, [row("single", 10, 900, 1000, { promptTokens: 90 })]);
  const small = priced("small", 1, [
    row("single", 10, 700, 1000, { promptTokens: 90 }),
    row("cons@4", 40, 898, 1000, { promptTokens: 360 }),
  ]);

  test("the prompt counts, so fewer generated tokens can lose", () => {
    const rows = [row("single", 10, 90, 100, { promptTokens: 900 }), row("direct", 20, 90, 100, { promptTokens: 50 })];
    expect(summaryOfRows([priced("m", 1, rows)]).verdicts[0]).toMatchObject({ pick: "direct", costMeasure: "money" });
  });

  test("one verdict ranks every model by money, beside each model's own", () => {
    const summary = summaryOfRows([large, small]);
    const [overall] = summary.overallVerdicts;
    expect(summary.verdicts.map(({ model }) => model)).toEqual(["large", "small"]);
    expect(overall).toMatchObject({ model: "small", winner: "cons@4", today: { model: "large", strategy: "single" } });
    expect(overall.ranking.map(({ cost }) => Math.round(cost * 1e6))).toEqual([100, 400, 1000]);
    expect(overall.against).toMatchObject([
      {
        roles: ["today", "best"],
        saving: { value: expect.closeTo(6e-4, 9) },
        costRatio: { value: expect.closeTo(0.4) },
      },
    ]);
    // Two models' single samples are no one draw, so their difference has an interval.
    expect(overall.ranking[0].change.high).toBeGreaterThan(overall.ranking[0].change.low);
    expect(showSummary(summary)).toMatch(/Use cons@4\/small .*0\.6 less per 1,000 questions.*serve --strategy cons@4/s);
  });

  test("models are paired by their questions' ids", () => {
    const later = priced("small", 1, [row("single", 10, 800, 900)], { firstId: 100 });
    const [overall] = summaryOfRows([large, later]).overallVerdicts;
    expect([overall.model, overall.against[0].change.value]).toEqual(["small", 0]);
  });

  test.each([
    [{ prices: undefined }, 'for lack of prices for "small"'],
    [{ firstId: 5000 }, "share under half of their questions"],
  ])("%j gives no verdict across the models, and says why", (change, warning) => {
    const summary = summaryOfRows([large, { ...small, ...change }]);
    expect([summary.overallVerdicts, summary.warnings]).toEqual([[], [expect.stringContaining(warning)]]);
  });

  test("under agreement nothing is called accuracy, the reference is today's, and tune comes next", () => {
    const match = { model: "large", strategy: "single", measure: "agreement" };
    const summary = summaryOfRows([small, priced("large", 10, [row("single", 900, 1000, 1000)])], { match });
    const text = showSummary(summary);
    expect(text).toContain("Keep single/large (100.0% agreement at a cost of 9 per 1,000 questions), which is what");
    expect(text).toContain("npx thinkfold tune run --match single/large --tolerance 0.05");
    expect(text).toContain("the closest is cons@4/small (89.8% agreement");
    expect(text).not.toContain("thinkfold serve");
    expect(text.match(/^Strategy /gm)).toHaveLength(1);
    expect(text).not.toMatch(/accura|\bright\b/i);
    expect(summary.verdicts[0].deploy).toBeNull();
    expect(withTrueAccuracy(summary).overallVerdicts[0].ranking[0].accuracy).toBeNull();
  });
});

test("a warning that holds for several models, datasets or strategies is said once", () => {
  const warnings = ["single was held to a smaller pool.", "cons@2 was held to a smaller pool."];
  const cell = (model, dataset, cutOff) => ({
    ...{ model, dataset, warnings },
    rows: [row("single", 1, 1, 2, { cutOff }), row("cons@2", 2, 1, 2)],
  });
  const cells = [cell("a", "x", 0.1), cell("b", "x", 0.3), cell("a", "y", 0.2), cell("b", "y", 0)];
  expect(summaryOfRows(cells).warnings).toEqual([
    "a on x, y; b on x: Up to 30% of the samples of single were cut off.",
    "a, b on x, y: single was held to a smaller pool. The same goes for cons@2.",
  ]);
});
