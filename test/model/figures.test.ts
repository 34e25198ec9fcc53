// The scripts under examples/figures, in miniature. Two run at once, on one thread each.
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { test, vi } from "vitest";
import { ROOT } from "../support/processes.js";
import { requireSmallModel } from "../support/real-engine.js";

const ENGINE = ["--device", "cpu", "--threads", "1", "--cache-tokens", "4096"];
vi.setConfig({ maxConcurrency: 2 });

test.concurrent.for([
  ["correction", "change-vs-baseline", "cove+rci"],
  ["cost", "accuracy-vs-tokens", "think@4"],
  ["generation-budget", "accuracy-vs-generation-budget", "particle"],
  ["token-budget", "accuracy-vs-token-budget", "budget"],
  ["annotation-cost", "score-vs-annotation", "rollouts"],
])("%s.js draws %s, and says where", async ([script, chart, series], { expect, skip, signal, onTestFinished }) => {
  await requireSmallModel(skip);
  const out = mkdtempSync(join(tmpdir(), "thinkfold-test-"));
  onTestFinished(() => rmSync(out, { recursive: true, force: true }));
  const words = [`examples/figures/${script}.js`, "--mini", "--out", out, ...ENGINE];
  const { stderr } = await promisify(execFile)(process.execPath, words, { cwd: ROOT, signal });
  const path = join(out, "report-charts", chart);
  expect(stderr).toContain(`Chart: ${path}.svg\n`);
  expect(readFileSync(`${path}.svg`, "utf8")).toMatch(/^<svg/);
  expect(readFileSync(`${path}.csv`, "utf8")).toContain(series);
});
