// How quickly recorded samples go through `cons`, and how time and memory grow with the questions.
// node bench/replay [--questions 2000] [--shuffles 8]
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { randomStream } from "../dist/support/random.js";

const { values: flags } = parseArgs({
  options: { questions: { type: "string", default: "2000" }, shuffles: { type: "string", default: "8" } },
});
const SAMPLES = 64;
const CLI = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
const REPORT_MEMORY = 'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';

/** Made-up traces of thousands of tokens, from questions of every difficulty. */
function writePool(file, questions) {
  const random = randomStream(1);
  for (let id = 0; id < questions; id++) {
    const ease = random();
    const samples = Array.from({ length: SAMPLES }, () => ({
      answer: String(random() < ease ? id : id + 1 + Math.floor(random() * 9)),
      tokens: 2000 + Math.floor(random() * 28_000),
    }));
    appendFileSync(file, `${JSON.stringify({ id, answer: String(id), samples })}\n`);
  }
}

/** The whole command, as a user runs it: start-up, reading, grading and the intervals included. */
function time(file, questions, shuffles) {
  const spec = `cons@${SAMPLES}`;
  const command = [CLI, "replay", file, "--strategy", spec, "--baseline", spec, "--shuffles", shuffles, "--json"];
  const started = performance.now();
  const output = execFileSync(process.execPath, ["--import", REPORT_MEMORY, ...command], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
  });
  const seconds = (performance.now() - started) / 1000;
  const [summary, kilobytes] = output.trim().split("\n");
  if (JSON.parse(summary).rows[0].questions !== questions) throw new Error("Not every question was replayed.");
  const rate = (questions * SAMPLES * Number(shuffles)) / seconds;
  const shown = Math.round(rate).toLocaleString("en-US");
  console.log(
    `${questions} questions, ${shuffles} shuffles: ${seconds.toFixed(2)} s, ${Math.round(kilobytes / 1024)} MB, ${shown} samples a second`,
  );
  return { seconds, kilobytes, rate };
}

const folder = mkdtempSync(join(tmpdir(), "thinkfold-bench-"));
try {
  const sizes = [1, 10].map((times) => times * Number(flags.questions));
  const files = sizes.map((questions) => join(folder, `${questions}.jsonl`));
  for (const [index, file] of files.entries()) writePool(file, sizes[index]);
  const [small, large] = files.map((file, index) => time(file, sizes[index], flags.shuffles));
  // With one order, each sample is parsed and checked for a single use.
  time(files[1], sizes[1], "1");
  const [slower, larger] = [large.seconds / small.seconds, large.kilobytes / small.kilobytes];
  console.log(`Ten times the questions: ${slower.toFixed(1)} times the time, ${larger.toFixed(2)} times the memory`);
  if (small.rate < 200_000 || slower > 12 || larger > 2) process.exitCode = 1;
} finally {
  rmSync(folder, { recursive: true });
}
