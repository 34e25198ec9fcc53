// Measures the grader on public data: node bench/grader [DATA_DIR]. Exits with 1 when a target is missed.
// DATA_DIR holds benchmarks/math500, recorded/gsm8k-openai and recorded/qwen25math-rm.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { answerKey } from "../dist/answers/equivalence.js";
import { extractAnswer } from "../dist/answers/extract.js";
import { gradeResponse, isCorrect } from "../dist/answers/grade.js";

const dataDir = process.argv[2] ?? fileURLToPath(new URL("../../shared/data", import.meta.url));
const GSM8K_SYSTEMS = ["6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification"];

function readRows(path) {
  const file = join(dataDir, path);
  if (!existsSync(file)) {
    console.error(`${file} does not exist. Usage: node bench/grader [DATA_DIR]`);
    process.exit(2);
  }
  const lines = readFileSync(file, "utf8").trim().split("\n");
  return lines.map((line) => JSON.parse(line));
}

/** The first later answer, wrapping round, that is not the same text. "x=5" and "5" count as the same. */
function nextDifferentAnswer(rows, index) {
  const own = rows[index].answer;
  const value = (answer) => answer.replace(/^[a-z] ?= ?/, "");
  const later = [...rows.slice(index + 1), ...rows].map((row) => row.answer).filter((answer) => answer !== own);
  if (value(later[0]) === value(own))
    console.log(`Row ${index}: passing over "${later[0]}", the same answer as "${own}"`);
  return later.find((answer) => value(answer) !== value(own));
}

function measure(name, target, cases) {
  const started = performance.now();
  const graded = cases.map((item) => ({ ...item, ...gradeResponse(item.response, item.gold) }));
  const milliseconds = (performance.now() - started) / cases.length;
  const disagreements = graded.filter((item) => item.correct !== item.label);
  const agreed = cases.length - disagreements.length;
  const percent = (100 * agreed) / cases.length;
  console.log(
    `${name}: ${agreed} of ${cases.length} (${percent.toFixed(2)}%, target ${target}%), ${milliseconds.toFixed(2)} ms each`,
  );
  for (const { id, gold, extracted, label } of disagreements) {
    console.log(
      `  ${id}: gold ${JSON.stringify(gold.split("\n").at(-1))}, extracted ${JSON.stringify(extracted)}, label ${label}`,
    );
  }
  if (percent < target) process.exitCode = 1;
}

const math500 = readRows("benchmarks/math500/test.jsonl");
measure(
  "MATH-500, right against its own answer",
  100,
  math500.map((row, index) => ({ id: `row ${index}`, response: row.solution, gold: row.answer, label: true })),
);
measure(
  "MATH-500, wrong against the next different answer",
  100,
  math500.map((row, index) => ({
    id: `row ${index}`,
    response: row.solution,
    gold: nextDifferentAnswer(math500, index),
    label: false,
  })),
);
measure(
  "gsm8k-openai labels",
  99.5,
  readRows("recorded/gsm8k-openai/example_model_solutions.jsonl").flatMap((row, index) =>
    GSM8K_SYSTEMS.map((system) => ({
      id: `row ${index} ${system}`,
      response: row[system].solution,
      gold: row.ground_truth,
      label: row[system].is_correct,
    })),
  ),
);
measure(
  "qwen25math-rm labels",
  98,
  // `answer` is the benchmark's own gold; `gt` is that gold after the Qwen grader has rewritten it.
  readRows("recorded/qwen25math-rm/math_cot_100.jsonl").flatMap((row, index) =>
    row.response.map((response, sample) => ({
      id: `row ${index} sample ${sample}`,
      response,
      gold: row.answer,
      label: row.score[sample],
    })),
  ),
);

/** Keeping units has a price: right answers that are worded differently may vote apart. */
function measureSplits(name, type, rows) {
  const format = { type, guessed: true };
  const right = rows.map(({ question, gold, replies }) =>
    replies
      .map((reply) => extractAnswer(reply, format))
      .filter((answer) => answer !== null && isCorrect(answer, gold, format))
      .map((answer) => answerKey(answer, format, question)),
  );
  const several = right.filter((keys) => keys.length > 1);
  const split = several.filter((keys) => new Set(keys).size > 1);
  console.log(`${name}: right answers vote apart on ${split.length} of ${several.length} questions with two or more`);
}

measureSplits(
  "gsm8k-openai, ending in prose",
  "number",
  readRows("recorded/gsm8k-openai/example_model_solutions.jsonl").map((row) => ({
    question: row.question,
    gold: row.ground_truth,
    // Without its last line, which holds the bare number, a solution ends in a sentence with a unit.
    replies: GSM8K_SYSTEMS.map((system) => row[system].solution.replace(/\nA: .*$|<<.*?>>/g, "")),
  })),
);
measureSplits(
  "qwen25math-rm",
  "math",
  readRows("recorded/qwen25math-rm/math_cot_100.jsonl").map((row) => ({
    question: row.question,
    gold: row.answer,
    replies: row.response,
  })),
);
