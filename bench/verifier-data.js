// Writes the four datasets on which the general probe is trained. None has a problem of the test.
//   node bench/verifier-data FOLDER --test processbench/gsm8k.json --mr-gsm8k FILE --pool FILE
// A model wrote and labelled those under support/steps. Each has a sound solution, and two wrong versions of a step.
// The probe's features and layers were chosen on MR-GSM8K, those written sets and 90 solutions of ProcessBench's MATH
// subset, before the test was read. The two written sets are alike, so each is an easy test for the other.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { subsetOf } from "../dist/eval/plan/subset.js";
import { openPools } from "../dist/eval/pools/sources.js";
import { readPoolSolutions } from "../dist/training/data/pool-solutions.js";
import { readSolutions } from "../dist/training/data/read-solutions.js";
import { problemKey } from "../dist/training/problem-key.js";

const MR_GSM8K_SOLUTIONS = 160;

const options = { test: { type: "string" }, "mr-gsm8k": { type: "string" }, pool: { type: "string" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [folder] = positionals;
if (!folder || Object.keys(options).some((name) => !values[name])) {
  throw new Error("Usage: node bench/verifier-data FOLDER --test FILE --mr-gsm8k FILE --pool FILE");
}

const tested = new Set((await readSolutions(values.test)).rows.map(({ question }) => problemKey(question)));
const untested = (rows) => rows.filter(({ question }) => !tested.has(problemKey(question)));

function write(name, rows) {
  const lines = untested(rows).map(({ question, steps, label, correct }) => ({ question, steps, label, correct }));
  writeFileSync(join(folder, `${name}.jsonl`), lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  console.log(`${name}: ${lines.length} solutions`);
}

mkdirSync(folder, { recursive: true });
for (const style of ["latex", "prose"]) {
  const lines = readFileSync(new URL(`support/steps/${style}.jsonl`, import.meta.url), "utf8")
    .trim()
    .split("\n");
  const rows = lines
    .map(JSON.parse)
    .flatMap(({ problem: question, steps, errors }) => [
      { question, steps, label: -1 },
      ...errors.map(({ at, step }) => ({ question, steps: [...steps.slice(0, at), step], label: at })),
    ]);
  write(`written-${style}`, rows);
}

const annotated = untested((await readSolutions(values["mr-gsm8k"])).rows);
write("mr-gsm8k", subsetOf(annotated, { seed: 0, limit: MR_GSM8K_SOLUTIONS }));

// A right and a wrong sample of one question teach more than many of either.
const [pool] = await openPools([values.pool]);
const pairs = readPoolSolutions(pool, { seed: 0 }).questions.map((solutions) =>
  [true, false].map((mark) => solutions.find(({ correct, finished }) => finished && correct === mark)),
);
write("multiarith", pairs.filter((pair) => pair.every(Boolean)).flat());
