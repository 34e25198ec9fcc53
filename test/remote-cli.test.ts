import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loopback, type Script } from "./support/loopback.js";
import { CLI, startNode } from "./support/processes.js";
import { tinyModel } from "./support/real-engine.js";
import { filesUnder, temporaryFolder } from "./support/tiny-files.js";

const KEY = "secret-0123456789";
const counting: Script["reply"] = ({ written }) => (written ? " 7, 8," : "1, 2, 3, 4, 5, 6, 7, 8, 9, 10");

const thinkfold = (...args: string[]) => startNode([CLI, ...args], { env: { OPENAI_API_KEY: KEY } }).ended;

async function doctor(script: Script, ...args: string[]) {
  const { baseUrl, billed } = await loopback({ reply: counting, ...script });
  const { status, stdout, stderr } = await thinkfold("doctor", "--base-url", baseUrl, "--json", ...args);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  const report = JSON.parse(stdout);
  const refused = report.strategies.filter(({ runs }) => !runs).map(({ name, reason }) => [name, reason]);
  return { report, billed, refused: Object.fromEntries(refused) };
}

describe("doctor", () => {
  test("says what a server can run, and what the check cost", async () => {
    const { report, refused, billed } = await doctor({ dialect: "vllm" });
    expect(report).toMatchObject({ dialect: "vllm", continuation: "raw-prompt", topLogprobs: 20, usage: billed });
    const lens = expect.stringContaining("--lens-model");
    expect(refused).toEqual({ think: lens, "self-certainty": lens });
  });

  test("believes its trials over the dialect", async () => {
    const { report, refused } = await doctor({ ignores: ["logprobs", "usage"] });
    expect(report).toMatchObject({ dialect: "generic", counts: false, topLogprobs: 0 });
    expect(refused).toMatchObject({
      deepconf: expect.stringMatching(/no logprobs/),
      budget: expect.stringMatching(/worked when tried/),
    });
    expect(refused).not.toHaveProperty("cons");
    const anew = await doctor({ dialect: "deepseek", reply: "1, 2, 3" }, "--dialect", "deepseek");
    expect(anew.refused.budget).toMatch(/began anew/);
  });

  test("takes a name from thinkfold.json, and prints for people", async () => {
    const { baseUrl } = await loopback({ dialect: "anthropic", reply: counting, models: ["a", "b"] });
    const config = join(await temporaryFolder(), "thinkfold.json");
    await writeFile(config, JSON.stringify({ models: { mine: { model: "b", baseUrl, dialect: "anthropic" } } }));
    const { stdout } = await thinkfold("doctor", "--model", "mine", "--config", config);
    expect(stdout).toMatch(
      /anthropic dialect\nModel +b,.*Will run +auto, direct.*Will not run +deepconf\n.*no logprobs/s,
    );
  });

  test("fails in one line, without the key", async () => {
    const { baseUrl } = await loopback({ fault: () => ({ status: 401, body: `Not ${KEY}` }) });
    expect(await thinkfold("doctor", "--base-url", baseUrl)).toEqual({
      status: 1,
      stdout: "",
      stderr: `thinkfold: ${baseUrl} answered 401: Not [hidden]. Check the key.\n`,
    });
  });
});

test("ask draws a remote model's layers only with a lens model", async () => {
  const { baseUrl, asked } = await loopback({ dialect: "vllm" });
  const page = join(await temporaryFolder(), "why.html");
  const ask = ["ask", "What is 6 times 7?", "--base-url", baseUrl, "--strategy", "cons@2", "--html", page];
  expect(await thinkfold(...ask)).toMatchObject({ status: 2, stderr: expect.stringContaining("--lens-model") });
  expect(asked).toEqual([]);
  const { status, stderr } = await thinkfold(
    ...ask,
    "--lens-model",
    await tinyModel(),
    "--threads",
    "1",
    "--device",
    "cpu",
  );
  expect(status, stderr).toBe(0);
  expect(await readFile(page, "utf8")).toContain("approximate");
});

test("eval runs on a server with a lens model, and stores no key", async () => {
  const reply = ({ written, seed }) =>
    written ? " 42.\nThe answer is 42." : `${"so ".repeat(3 + (seed % 9))}\nThe answer is 42.`;
  const { baseUrl } = await loopback({ dialect: "llama.cpp", reply });
  const folder = await temporaryFolder();
  const [data, out] = [join(folder, "sums.csv"), join(folder, "run")];
  await writeFile(data, "question,answer\nWhat is 6 times 7?,42\nWhat is 40 plus 2?,42\n");
  const strategies = ["cons@2", "deepconf@2", "budget@2", "think@2:prefix=3", "self-certainty@2:prefix=3"];
  const { stdout, stderr, status } = await thinkfold(
    ...["eval", data, "--base-url", `${baseUrl}?key=${KEY}`, "--out", out, "--json"],
    ...["--lens-model", await tinyModel(), "--threads", "1", "--device", "cpu"],
    ...strategies.flatMap((strategy) => ["--strategy", strategy]),
  );
  expect(status, stderr).toBe(0);
  const { rows } = JSON.parse(stdout);
  expect(rows.filter(({ strategy }) => strategies.includes(strategy))).toMatchObject(
    strategies.map((strategy) => ({ strategy, failed: 0, questions: 2 })),
  );
  expect(stdout + stderr).toContain("approximate");
  for (const file of await filesUnder(out)) expect(await readFile(join(out, file), "utf8"), file).not.toContain(KEY);
});
