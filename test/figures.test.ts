// How the scripts under examples/figures read their arguments. test/model/figures.test.ts draws the charts.
import { join } from "node:path";
import { expect, test } from "vitest";
import { FILES } from "./support/docs/files.js";
import { startNode } from "./support/processes.js";
import { temporaryFolder } from "./support/tiny-files.js";

const run = (script: string, ...words: string[]) => startNode([`examples/figures/${script}.js`, ...words]).ended;
const row = (question: string) => JSON.stringify({ question, answer: "4" });

test("a flag that the user gives replaces the script's own, and the others stay", async () => {
  const { status, stderr } = await run("token-budget", "--strategy=budget@8", "--dry-run");
  expect(status, stderr).toBe(0);
  expect(stderr).toContain("thinkfold eval demo --shuffles 1 --strategy budget@8 --dry-run --out thinkfold-runs/");
});

test("a benchmark is found in a folder, by its best split, and is named as the benchmark", async () => {
  const folder = await temporaryFolder({
    ...{ "gsm8k/dev.jsonl": row("Dev?"), "gsm8k/test.jsonl": row("Test?"), "gsm8k/train.jsonl": row("Train?") },
    ...{ "aqua/dev_200.jsonl": row("Dev of AQuA?"), "aqua/train.jsonl": row("Train?"), "Math500.jsonl": row("Whole?") },
    "mine.csv": FILES["gpqa_diamond.csv"],
  });
  const sources = ["gsm8k", "aqua", "math500", "--from", folder, "--gpqa", join(folder, "mine.csv")];
  const { stdout } = await run("correction", ...sources, "--dry-run");
  expect(stdout).toMatch(/^gsm8k: 1.*Test\?.*^aqua: 1.*Dev of AQuA\?.*^math500: 1.*Whole\?.*^gpqa: 1.*by choice/ms);
});

test("data with nothing to search is corrected without rarr, and a note says so", async () => {
  const { status, stderr } = await run("correction", "demo", "--dry-run");
  expect(status, stderr).toBe(0);
  expect(stderr).toMatch(/^rarr is left out.*--strategy critic --strategy cove\+rci/s);
});

test("a folder with only a benchmark's training split is refused", async () => {
  const folder = await temporaryFolder({ "gsm8k/train.jsonl": row("Train?") });
  const refusal = { status: 2, stderr: expect.stringContaining("has no gsm8k.jsonl or gsm8k/test.jsonl") };
  expect(await run("correction", "gsm8k", "--from", folder)).toMatchObject(refusal);
});

test("thinkfold's refusal is the script's, and no chart is named", async () => {
  const { status, stderr } = await run("cost", "no-such-file.csv");
  expect(status).toBe(2);
  expect(stderr).not.toContain("Chart:");
});
