import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../test/support/tiny-files.js";
import { runReplay } from "./run-replay.js";
import { readReport } from "./store/stored-report.js";

const lines = (...rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

async function replay(content, options, name = "pool.jsonl") {
  const path = join(await temporaryFolder(), name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return runReplay([path], { shuffles: 1, ...options }, async () => {});
}

const lengths = [120, 400, 90, 300, 500, 40, 200, 350];
const scores = [
  [0.3, 9],
  [0.1, 12],
  [0.26, 8],
  [0.22, 11],
  [0.12, 10],
  [0.05, 7],
  [0.26, 6],
  [0.22, 13],
];
const EIGHT = {
  answer: "A",
  samples: [..."ABABBCAB"].map((answer, index) => ({
    answer,
    tokens: lengths[index],
    scores: { deepThinkingRatio: scores[index][0], selfCertainty: scores[index][1] },
  })),
};

test("the reference pool of eight gives the reference results", async () => {
  const strategies = ["cons@8", "mean@8", "pass@8", "long@8", "short@8", "self-certainty@8", "think@8", "short@8:m=3"];
  const { rows, warnings } = await replay(lines(EIGHT), { strategies });
  expect(rows.map(({ accuracy, tokens }) => [accuracy, tokens])).toEqual([
    [0, 2000],
    [0.375, 2000],
    [1, 2000],
    [0, 2000],
    [1, 1250],
    [0, 1740],
    [1, 900],
    [1, 850],
  ]);
  expect(warnings.join()).toContain("stood in for its prefix's");
});

const CLEAN = lines({ id: 1, ...EIGHT }, { id: 2, ...EIGHT });
test.each([
  ["a byte-order mark and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n\r\n")}`],
  ["UTF-16", Buffer.from(`\uFEFF${CLEAN}`, "utf16le")],
  ["gzip", gzipSync(CLEAN)],
  ["an indented array", JSON.stringify([EIGHT, EIGHT], null, 2)],
  ["CR alone", CLEAN.replaceAll("\n", "\r")],
  ["a sample on each line", CLEAN.replaceAll("},", "},\n")],
  ["no last line break", CLEAN.trim()],
  ["a torn last line", `${CLEAN}{"id":3,"ans`],
])("a pool with %s reads like a clean one", async (_, content) => {
  expect((await replay(content, { strategies: ["short@8"] })).rows[0]).toMatchObject({
    questions: 2,
    accuracy: 1,
    tokens: 1250,
  });
});

test("a sample with text and no answer is extracted from, unless it was cut off", async () => {
  const samples = [
    { text: "So it is 3", tokens: 4, finish: "cut-off" },
    { text: "The answer is: 1/2", tokens: 5 },
  ];
  const { rows } = await replay(lines({ answer: 0.5, samples }), { strategies: ["cons@2"] });
  expect(rows[0]).toMatchObject({ accuracy: 1, cutOff: 0.5, noAnswer: 0.5 });
});

const WITH_INTERIMS = JSON.stringify([
  {
    question: "?",
    gold_answer: "7",
    probe_freq: 500,
    each_branch: [
      [["7", "1"], 1200, "ERR"],
      [[], 90, "ERR"],
      [[], 80, "07"],
    ],
  },
]);

test("a failed extraction votes, and spelling matters, only with exact", async () => {
  const accuracy = async (options) =>
    (await replay(WITH_INTERIMS, { strategies: ["cons@3", "pass@3"], ...options }, "Big/set.json")).rows.map((row) => [
      row.model,
      row.dataset,
      row.accuracy,
    ]);
  expect(await accuracy({})).toEqual([
    ["Big", "set", 1],
    ["Big", "set", 1],
  ]);
  expect(await accuracy({ exact: true })).toEqual([
    ["Big", "set", 0],
    ["Big", "set", 0],
  ]);
});

test("a budget reads the recorded interim answer, and its cost is labelled an estimate", async () => {
  const { rows, warnings } = await replay(WITH_INTERIMS, { strategies: ["budget@500,1000,2000"] });
  expect(rows.map(({ accuracy, tokens }) => [accuracy, tokens])).toEqual([
    [1, 520],
    [0, 1020],
    [0, 1200],
  ]);
  expect(warnings.join()).toContain("an estimate");
});

test.each([
  [
    "analysis_set_Big-1.jsonl",
    {
      problem_num: 0,
      gold_answer: "1200",
      all_answers: [
        ["", 1],
        ["1200", 2],
      ],
    },
    "Big-1",
  ],
  ["mini_set.jsonl", { index: 0, gold: "1,200", answers: ["1200.0", "1200.0"], tokens: [1, 2] }, "mini"],
])("%s is read as published", async (name, row, model) => {
  const { rows } = await replay(lines(row), { strategies: ["pass@2"], exact: true }, name);
  expect(rows[0]).toMatchObject({ model, dataset: "set", accuracy: 1, tokens: 3, seconds: null });
});

test.each([
  [CLEAN, "cons@9", /cons@9 needs 9 samples, but question "1" .* has 8/],
  [CLEAN, "greedy", /greedy needs a live model/],
  [CLEAN, "deepconf@4", /topConfidence/],
  [CLEAN, "think@4:g=0.25", /with these settings/],
  [WITH_INTERIMS, "budget@600", /such as 500, 1000/],
  ['{"answer":"A",samples:[]}', "single", /line 1: This is not valid JSON/],
  ['{"version":1,"id', "single", /holds no questions/],
  ["", "single", /holds no questions/],
  [`${CLEAN}{"id":\n${CLEAN}`, "single", /line 3: This is not valid JSON/],
  [CLEAN + CLEAN, "single", /line 3: The id "1" is used twice/],
  [lines({ answer: "A", samples: [{ answer: "A" }] }), "single", /line 1: samples.0.tokens is missing or wrong/],
  [lines({ ...EIGHT, answer: " " }), "single", /line 1: The gold answer is empty/],
  [lines({ answer: 1, samples: [{ tokens: 1, finish: "over" }] }), "single", /finish must be one of finished, cut-off/],
  [lines({ version: 2, ...EIGHT }), "single", /newer thinkfold/],
])("bad input is refused with its cause (%#)", async (content, strategy, message) => {
  await expect(replay(content, { strategies: [strategy] })).rejects.toMatchObject({
    name: "InputError",
    message: expect.stringMatching(message),
  });
});

test.each([1, 3])("the ceiling is that of the draws which the strategies met (%i shuffles)", async (shuffles) => {
  const { rows } = await replay(CLEAN, { strategies: ["single", "pass@2"], shuffles });
  for (const { accuracy, ceiling } of rows) expect(ceiling).toBeCloseTo(accuracy, 12);
});

test("a sample that was recorded with no tokens still counts, and costs nothing", async () => {
  const samples = [
    { answer: "4", tokens: 0 },
    { answer: null, tokens: 0 },
    { answer: "4", tokens: 0 },
    { answer: "5", tokens: 9 },
  ];
  const { rows } = await replay(lines({ answer: 4, samples }), { strategies: ["cons@4", "mean@4"] });
  expect(rows).toMatchObject([
    { accuracy: 1, tokens: 9, noAnswer: 0.25 },
    { accuracy: 0.5, tokens: 9 },
  ]);
});

test("null stands for an absent field, and lines with and without ids mix", async () => {
  const absent = { text: null, finish: null, thinkingTokens: null, series: null, probes: null };
  const samples = [{ answer: "4", tokens: 3, scores: { selfCertainty: null }, ...absent }];
  const content = lines(...[null, 0, 3, undefined].map((id) => ({ id, question: null, answer: "4", samples })));
  expect((await replay(content, { strategies: ["single"] })).rows[0]).toMatchObject({ questions: 4, accuracy: 1 });
});

test("the report shows the answer that was extracted from a sample's text", async () => {
  const out = await temporaryFolder();
  const samples = [{ text: "The answer is: 4", tokens: 5 }];
  await replay(lines({ answer: 4, samples }), { strategies: ["single"], out });
  const shown = [];
  for await (const question of (await readReport([out])).questions) shown.push(...question.samples);
  expect(shown).toMatchObject([{ answer: "4", score: 1 }]);
});

test("labels are counted, and one that is given nearly always is named, with no folder too", async () => {
  const rows = Array.from({ length: 30 }, (_, id) => ({
    ...{ id, answer: id % 2 ? "bug" : "billing" },
    samples: [{ answer: "bug", tokens: 1 }],
  }));
  const { panels, warnings } = await replay(lines(...rows), { strategies: ["single"] });
  expect(panels[0].breakdowns[0].confusion.counts).toEqual([
    [0, 15],
    [0, 15],
  ]);
  expect(warnings).toEqual([expect.stringContaining('one label nearly always: "bug"')]);
});
