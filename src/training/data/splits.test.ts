import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../../test/support/tiny-files.js";
import { withTrainingFolder } from "../folder.js";
import { resolveTrainingOptions } from "../options.js";
import { readSplits } from "./splits.js";

async function fileOf(rows) {
  const path = join(await temporaryFolder(), "rows.jsonl");
  writeFileSync(path, rows.map((row) => JSON.stringify(row)).join("\n"));
  return path;
}

const solution = (problem, step = "One.") => ({ problem, steps: [step], label: -1 });
const problemsOf = ({ items }) => items.map(({ question }) => question);

test("a problem of the test is not trained on, however it is spelt and whichever file holds it", async () => {
  const solutions = await fileOf([solution("What is 2 + 2?"), solution("What is 3 + 3?")]);
  const questions = await fileOf([{ question: "WHAT IS 2 + 2", answer: "4" }]);
  const test = [await fileOf([solution("what is  2 + 2 ?", "Another.")])];
  const { train, warnings } = await readSplits([solutions, questions], resolveTrainingOptions({ test }));
  expect(problemsOf(train)).toEqual(["What is 3 + 3?"]);
  expect(warnings).toEqual(["2 training rows have a problem of --test, and were left out."]);
  await expect(readSplits([questions], resolveTrainingOptions({ test }))).rejects.toThrow("none is left to train on");
});

test("questions that differ in a sign are not duplicates, though they stay in one split", async () => {
  const asked = ["What is 5 + 3?", "what is 5+3", "What is 5 - 3?", "What is 5 * 3?", "What is 5.3?"];
  const file = await fileOf(asked.map((question) => ({ question, answer: "1" })));
  expect(problemsOf((await readSplits([file], resolveTrainingOptions({ holdout: 0 }))).train)).toEqual(asked.slice(1));
  await expect(
    readSplits([file], resolveTrainingOptions({ test: [await fileOf([solution(asked[0])])] })),
  ).rejects.toThrow("none is left");
});

test("a run's and a pool's samples are solutions, marked by their answers", async () => {
  const run = await readSplits(["test/fixtures/run-v1"], resolveTrainingOptions({ holdout: 0 }));
  const model = "HuggingFaceTB/SmolLM2-135M-Instruct";
  expect(run.train.items).toContainEqual(
    expect.objectContaining({ steps: ["9 + 8 = 17."], gold: "17", writer: model, dataset: `${model} on run-v1` }),
  );
  const samples = ["Add.\nThe answer is: 2", "The answer is: 3", "The answer is: 3", ""].map((text) => ({
    text,
    tokens: 5,
  }));
  const pool = await readSplits(
    [await fileOf([{ question: "1 + 1?", answer: "2", samples }])],
    resolveTrainingOptions({ holdout: 0 }),
  );
  expect(pool.train.items.map(({ steps, correct }) => [steps, correct])).toEqual([
    [["Add.", "The answer is: 2"], true],
    [["The answer is: 3"], false],
  ]);
});

test("a training's own folder is not taken for data", async () => {
  const folder = await temporaryFolder();
  await withTrainingFolder(folder, undefined, ({ write }) => write("labelled.jsonl", ""));
  await expect(readSplits([folder], resolveTrainingOptions({}))).rejects.toThrow(
    `name ${join(folder, "labelled.jsonl")}`,
  );
});

test("the holdout and the limit keep a problem's solutions together", async () => {
  const rows = Array.from({ length: 300 }, (_, row) => solution(`Problem ${row % 100}`, `Step ${row}.`));
  const { train, test } = await readSplits([await fileOf(rows)], resolveTrainingOptions({ limit: 50 }));
  expect(train.items.length + test.items.length).toBe(150);
  expect(test.items.length).toBeGreaterThan(9);
  expect(problemsOf(train).filter((problem) => problemsOf(test).includes(problem))).toEqual([]);
});

test.each([
  [{ labels: "0" }, "--labels must be"],
  [{ labels: "150%" }, "--labels must be"],
  [{ heads: 3 }, "--heads must be an even number"],
  [{ layers: [3, Number.NaN] }, "--layers must be"],
  [{ labeller: ["rolouts"] }, "rollouts"],
  [{ labeller: ["outcome", "rollouts"] }, "Add --compare"],
  [{ compare: true, labelTokens: 5 }, "Bound it by --limit"],
  [{ selection: "all", labels: "5" }, "takes no budget"],
])("%j is refused", (options, message) => {
  expect(() => resolveTrainingOptions(options)).toThrow(message);
});

test("a folder that holds other files, or a later format, is left alone", async () => {
  const work = async () => "done";
  const folder = join(await fileOf([]), "..");
  await expect(withTrainingFolder(folder, undefined, work)).rejects.toThrow("not a training run's");
  writeFileSync(join(folder, "training.json"), '{"format":"thinkfold-training","version":2}');
  await expect(withTrainingFolder(folder, undefined, work)).rejects.toThrow("Upgrade");
});
