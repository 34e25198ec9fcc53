// Splits a file of questions by problem text into train.jsonl and test.jsonl, for the verifier's measurements.
//   node bench/split.js DATA FOLDER [TEST_QUESTIONS]
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadDataset } from "../dist/datasets/load.js";
import { subsetOf } from "../dist/eval/plan/subset.js";
import { problemKey } from "../dist/training/problem-key.js";

const [data, folder, limit = "120"] = process.argv.slice(2);
if (folder === undefined) throw new Error("Usage: node bench/split.js DATA FOLDER [TEST_QUESTIONS]");

const { name, questions } = await loadDataset(data, {});
const distinct = [...new Map(questions.map((row) => [problemKey(row.question), row])).values()];
const test = subsetOf(distinct, { seed: 0, limit: Number(limit) });
mkdirSync(folder, { recursive: true });
for (const [part, rows] of Object.entries({ test, train: distinct.filter((row) => !test.includes(row)) })) {
  const file = join(folder, `${name}-${part}.jsonl`);
  writeFileSync(file, rows.map(({ id, question, answer }) => `${JSON.stringify({ id, question, answer })}\n`).join(""));
  console.log(`${file}: ${rows.length} questions`);
}
