// Checks the sandbox on HumanEval: node bench/humaneval HumanEval.jsonl.gz [CODET_DIR]. Exits with 1 when a target is
// missed. With the folder of CodeT's recorded samples, it compares ways of voting on a slice of them instead.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { behaviourKey } from "../dist/tools/code/behaviour.js";
import { FIND_EXAMPLES } from "../dist/tools/code/examples.js";
import { runHarness } from "../dist/tools/code/harness.js";
import { passesTests } from "../dist/tools/code/tests.js";
import { openSandbox } from "../dist/tools/sandbox/open.js";
import { mean, points } from "./support/statistics.js";

const [dataFile, codetDir] = process.argv.slice(2);
const EVERY_NTH_TASK = 4;
const SAMPLES = 10;

function readRows(file) {
  if (file === undefined || !existsSync(file)) {
    console.error(`${file ?? "The data file"} is missing. Usage: node bench/humaneval HumanEval.jsonl.gz [CODET_DIR]`);
    process.exit(2);
  }
  const bytes = readFileSync(file);
  const lines = (file.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString("utf8").trim().split("\n");
  return lines.map((line) => JSON.parse(line));
}

const rows = readRows(dataFile).map((row) => ({ ...row, task: { prompt: row.prompt, entryPoint: row.entry_point } }));
const sandbox = await openSandbox({});
console.log(`Sandbox: ${sandbox.kind}`);

async function count(name, holds, { required = true } = {}) {
  const started = performance.now();
  const results = await Promise.all(rows.map(holds));
  const missed = rows.filter((_, index) => !results[index]).map((row) => row.task_id);
  const seconds = (performance.now() - started) / 1000;
  console.log(`${name}: ${rows.length - missed.length} of ${rows.length}, ${seconds.toFixed(1)} s`);
  if (missed.length > 0) console.log(`  not ${missed.join(", ")}`);
  if (missed.length > 0 && required) process.exitCode = 1;
}

async function checkReferences() {
  const passes = (row, code) => passesTests(sandbox, row.task, row.test, code);
  await count("Reference passes as a body", (row) => passes(row, row.canonical_solution));
  await count("Reference passes as a whole function", (row) =>
    passes(row, row.prompt.slice(row.prompt.lastIndexOf(`def ${row.entry_point}(`)) + row.canonical_solution),
  );
  await count("Empty body fails", async (row) => !(await passes(row, "    pass")));
  const script = `${FIND_EXAMPLES}report(str(len(example_inputs())))`;
  const hasInputs = async (row) => Number((await runHarness(sandbox, row.task, script, {})).reported) > 0;
  await count("Example inputs are found", hasInputs, {
    required: false,
  });
  // An input that was misread would show here, as a right solution that crashes on it.
  await count(
    "Reference gets a vote key",
    async (row) => (await behaviourKey(sandbox, row.task, row.canonical_solution)) !== null,
  );
}

/** A base model writes on past the function; CodeT cuts a sample at these. */
const untilNextStatement = (sample) => sample.split(/\n(?:class|def|#|if|print)/)[0];

/** The chance that a member of a largest group is right, which shares the credit on a tie. */
function vote(all, keyOf) {
  const samples = all.filter((sample) => keyOf(sample) !== null);
  if (samples.length === 0) return 0;
  const sizes = samples.map((sample) => samples.filter((other) => keyOf(other) === keyOf(sample)).length);
  return mean(samples.filter((_, index) => sizes[index] === Math.max(...sizes)).map((sample) => sample.right));
}

async function compareVotes() {
  // CodeT took the examples out of its prompts, so the model never saw the inputs that the vote uses.
  const prompts = readRows(join(codetDir, "HumanEval_for_code_generation.jsonl"));
  const recorded = readRows(join(codetDir, "code_solution.jsonl"));
  const slice = rows.filter((_, index) => index % EVERY_NTH_TASK === 0);
  const pools = await Promise.all(
    slice.map((row) => {
      const { prompt } = prompts.find((other) => other.task_id === row.task_id);
      const { samples } = recorded.find((other) => other.prompt === prompt);
      const grade = async (code) => ({
        text: code.trim().replace(/\s+/g, " "),
        behaviour: await behaviourKey(sandbox, row.task, code),
        right: Number(await passesTests(sandbox, row.task, row.test, code)),
      });
      return Promise.all(samples.slice(0, SAMPLES).map(untilNextStatement).map(grade));
    }),
  );
  const single = pools.map((pool) => mean(pool.map((sample) => sample.right)));
  console.log(`${pools.length} tasks, ${SAMPLES} samples each\nOne sample: ${points(single)}`);
  for (const [name, score] of [
    ["Text vote", (pool) => vote(pool, (sample) => sample.text)],
    ["Behaviour vote", (pool) => vote(pool, (sample) => sample.behaviour)],
    ["Any sample right", (pool) => Math.max(...pool.map((sample) => sample.right))],
  ]) {
    const scores = pools.map(score);
    console.log(`${name}: ${points(scores)}, gain ${points(scores.map((value, index) => value - single[index]))}`);
  }
}

await (codetDir === undefined ? checkReferences() : compareVotes());
