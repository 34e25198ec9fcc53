import { expect, test } from "vitest";
import { jsonLines, saveFile } from "../../test/support/data-files.js";
import { poolLines, evaluated as run } from "../../test/support/evaluations.js";
import { temporaryFolder } from "../../test/support/tiny-files.js";
import { scriptedModel } from "../testing.js";
import { runReplay } from "./run-replay.js";
import { readReport } from "./store/stored-report.js";

const replay = (sources, options) => runReplay(sources, { strategies: ["mean@2"], ...options }, async () => {});
const saying = (...answers) => ({
  models: [scriptedModel(answers.map((answer) => `The answer is: ${answer}`))],
  strategies: [`mean@${answers.length}`],
});

test("any gold answer is right in eval, in its pool and in its report", async () => {
  const out = await temporaryFolder();
  const file = saveFile("a.csv", `question,answer\nWhat is the capital of Norway?,"['Oslo', 'Christiania']"\n`);
  const { rows } = await run(file, saying("Oslo", "Christiania", "Bergen", "Oslo"), out);
  expect(rows[0].accuracy).toBe(0.75);
  expect(poolLines(out).at(-1).answer).toEqual(["Oslo", "Christiania"]);
  expect((await replay([out], { strategies: ["mean@4"] })).rows[0].accuracy).toBe(0.75);
  for await (const shown of (await readReport([out])).questions) {
    expect([shown.answer, shown.samples.map(({ score }) => score)]).toEqual(["Oslo | Christiania", [1, 1, 0, 1]]);
  }
  expect(
    (await run(file, { ...saying("Oslo", "Christiania", "Bergen", "Oslo"), goldLists: "whole" }, out)).rows[0].accuracy,
  ).toBe(0);
  expect((await replay([out], { strategies: ["mean@4"] })).rows[0].accuracy).toBe(0);
});

test("with a schema, a list is several records, unless the schema asks for a list", async () => {
  const accuracy = async (schema, reply, answer) => {
    const options = { models: [scriptedModel([reply])], strategies: ["single"], schema };
    return (await run([{ question: "Which?", answer }], options, await temporaryFolder())).rows[0].accuracy;
  };
  const record = { type: "object", properties: { a: { type: "integer" } }, required: ["a"] };
  expect(await accuracy(record, '{"a":2}', [{ a: 1 }, { a: 2 }])).toBe(1);
  const list = { type: "array", items: { type: "string" } };
  expect([await accuracy(list, '["a","b"]', ["a", "b"]), await accuracy(list, '["a"]', ["a", "b"])]).toEqual([1, 0]);
});

test("a pool's line may list its right answers, or have none", async () => {
  const samples = (...answers) => answers.map((answer) => ({ answer, tokens: 3 }));
  const lines = [
    { answer: ["Oslo", "Christiania"], samples: samples("Christiania", "Bergen") },
    { answer: [12, "a dozen"], samples: samples("12", "13") },
    { samples: samples("x", "y") },
  ];
  const pool = saveFile("p.jsonl", jsonLines(lines));
  for (const exact of [false, true]) {
    const { rows, warnings } = await replay([pool], { exact });
    expect(rows[0]).toMatchObject({ questions: 2, accuracy: 0.5 });
    expect(warnings.join()).toContain("no gold answer for 1 of its 3 questions");
  }
  await expect(replay([saveFile("p.jsonl", jsonLines(lines.slice(2)))])).rejects.toThrow(/line 1: answer is missing/);
  const printed = saveFile("p.jsonl", jsonLines([{ ...lines[0], answer: "['Oslo', 'Christiania']" }]));
  const { rows, warnings } = await replay([printed]);
  expect([rows[0].accuracy, warnings.join()]).toEqual([0.5, expect.stringContaining("lists written as one string")]);
});
