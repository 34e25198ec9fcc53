import { basename, dirname } from "node:path";
import { expect, test } from "vitest";
import { jsonLines, saveFile } from "../../test/support/data-files.js";
import { runReplay } from "../eval/run-replay.js";
import { readReplies } from "./replies.js";

/** The keys are those of lm_eval/evaluator.py, as loggers/evaluation_tracker.py saves them (0.4.13). */
const logged = (doc_id, target, resps, filter = "strict-match") => ({
  ...{ doc_id, doc: { Question: `Question ${doc_id}?` }, target, resps, filtered_resps: ["[invalid]"], filter },
  arguments: { gen_args_0: { arg_0: "Q: An example?\nA: 1\n\nQ: …", arg_1: { until: ["Q:"] } } },
  ...{ metrics: ["exact_match"], doc_hash: `hash ${doc_id}`, exact_match: 0 },
});
const under = (filter) => [
  logged(0, "9 + 9 = <<9+9=18>>18\n#### 18", [["So 18.\n#### 18", "The answer is 18.", "It is 17."]], filter),
  logged(1, "['Oslo', 'Christiania']", [[" Christiania", " Oslo", " Bergen"]], filter),
];
const asPython = (rows) => jsonLines(rows).replaceAll('"exact_match":0', '"exact_match": NaN');
const save = (rows) => saveFile("samples_quiz_cot_2026-03-05T15-45-00.123456.jsonl", asPython(rows));
const TWO_FILTERS = [...under("strict-match"), ...under("flexible-extract")];

test("grade gets every repeat, once however many filters the task has", async () => {
  const { replies } = await readReplies(save(TWO_FILTERS));
  expect(replies.map(({ line }) => line)).toEqual([1, 1, 1, 2, 2, 2]);
  expect(replies[3]).toMatchObject({ response: " Christiania", gold: { golds: ["Oslo", "Christiania"] } });
});

test("replay votes over the repeats, under the names of the model's folder and the task", async () => {
  const file = save(TWO_FILTERS.filter(({ doc_id }) => doc_id === 0));
  const { rows } = await runReplay([file], { strategies: ["cons@3"] }, async () => {});
  expect(rows.find(({ strategy }) => strategy === "cons@3")).toMatchObject({
    ...{ model: basename(dirname(file)), dataset: "quiz_cot" },
    ...{ questions: 1, accuracy: 1 },
  });
});

test.each([
  [logged(0, "1", [[["-4.25", "False"]], [["-0.5", "True"]]]), /line 1: .*by likelihood/],
  [logged(0, "", [["Yes"]]), /line 1: "target" is empty/],
])("a log with nothing to grade is refused by both", async (row, message) => {
  await expect(readReplies(save([row]))).rejects.toThrow(message);
  await expect(runReplay([save([row])], {}, async () => {})).rejects.toThrow(message);
});
