// Stored work is found by hashes of the options that made it. Release 0.1.0 made these fixtures, by the calls in
// support/released-keys.js: see support/record-keys.js. Never change one. A failure here means that users would pay
// again for what they have stored, or that their folder would be refused.
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { evaluate } from "../src/index.js";
import { scriptedModel } from "../src/testing.js";
import { scratchFolder } from "./support/data-files.js";
import { CLI, ROOT } from "./support/processes.js";
import {
  BATCHES,
  batchArguments,
  COMMANDS,
  commandArguments,
  EVALUATIONS,
  runEvaluation,
  startServer,
  thinkfold,
  writeInputs,
} from "./support/released-keys.js";
import { bubblewrapForTests } from "./support/sandbox.js";
import { writeTinyLlama } from "./support/tiny-llama.js";

const FIXTURES = join(ROOT, "test/fixtures/keys-v1");
const RESULTS = JSON.parse(readFileSync(join(FIXTURES, "results.json"), "utf8"));

let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server?.close());

/** Works in a copy of the fixtures, since the calls name their files by relative paths. */
function enter(names: string[], questions = 1): void {
  const folder = scratchFolder();
  for (const name of names) cpSync(join(FIXTURES, name), join(folder, name), { recursive: true });
  writeInputs(folder, questions);
  process.chdir(folder);
  onTestFinished(() => process.chdir(ROOT));
  server.calls.length = 0;
}

/** Work that is done again adds a line to one of these, even where the server sees no call. A question's header is no work. */
function storedWork(folder: string): Record<string, string[]> {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const stores = files.filter((file) => /^(memory|pools|scores-).*\.jsonl$/.test(file));
  const linesOf = (file: string) => readFileSync(join(folder, file), "utf8").split("\n");
  return Object.fromEntries(stores.map((file) => [file, linesOf(file).filter((line) => !line.includes('"dataset":'))]));
}

function expectNoNewWork(name: string): void {
  expect(server.calls).toEqual([]);
  expect(storedWork(name)).toEqual(storedWork(join(FIXTURES, name)));
}

describe("evaluate()", () => {
  const resume = (name: string, changes = {}) => runEvaluation({ evaluate, scriptedModel }, name, changes);

  test.each(Object.keys(EVALUATIONS))("%s resumes with no call, and then takes more questions", async (name) => {
    enter([name]);
    expect(await resume(name)).toEqual({ results: RESULTS[name], generatedTokens: 0 });
    expectNoNewWork(name);

    // The fingerprint of a model's prompts and sampling is compared only when the model is needed.
    const questions = 2 * (EVALUATIONS[name].questions ?? 1);
    writeInputs(".", questions);
    const { generatedTokens } = await resume(name, { questions, limit: undefined });
    expect(generatedTokens + server.calls.length).toBeGreaterThan(0);
  });

  test("code is not tested or observed again", async ({ skip }) => {
    if (!(await bubblewrapForTests())) skip();
    enter(["code"]);
    expect(await resume("code")).toEqual({ results: RESULTS.code, generatedTokens: 0 });
    expectNoNewWork("code");
  });

  // A function with no `cacheKey` runs again: here for one sample of 7 tokens, or one query of 2.
  test.each([
    ["strategy-function", 7],
    ["search-function", 2],
    ["verifier-function", 0],
  ])("%s pays only for the function's own part", async (name, generatedTokens) => {
    enter([name]);
    expect(await resume(name)).toEqual({ results: RESULTS[name], generatedTokens });
  });

  // A fingerprint that is not found refuses nothing, so only a refusal shows that its key is the same.
  test.each([
    ["named", { models: [{ ...EVALUATIONS.named.models[0], sampling: {} }] }, "other model or sampling"],
    ["choices", { thinks: "model", questions: 2 }, "other weights, default sampling or prompts"],
  ])("%s still refuses another model under its name", async (name, changes, cause) => {
    enter([name]);
    await expect(resume(name, changes)).rejects.toThrow(cause);
  });
});

test.each(Object.keys(BATCHES))("%s keeps its row, and asks only an added one", async (name) => {
  enter([name], 2);
  await thinkfold(CLI, batchArguments(name));
  const [kept, added] = readFileSync(join(name, "out.jsonl"), "utf8").trim().split("\n");
  expect(JSON.parse(kept)).toEqual(RESULTS[name]);
  expect(JSON.parse(added)).toMatchObject({ error: null });
  expect(server.calls.filter((body) => body.includes("What is 0 + 42?"))).toEqual([]);
});

test.each(Object.keys(COMMANDS))("%s resumes with no call", async (name) => {
  enter([name, "train-judges", "remote"]);
  await writeTinyLlama("tiny");
  const [, compared] = COMMANDS[name];
  expect(compared(JSON.parse(await thinkfold(CLI, commandArguments(name))))).toEqual(RESULTS[name]);
  expectNoNewWork(name);
});

test("an embedded model is known again when it is needed for another question", async () => {
  enter(["eval-embedded", "train-judges"], 2);
  await writeTinyLlama("tiny");
  const { rows } = JSON.parse(await thinkfold(CLI, commandArguments("eval-embedded")));
  expect(rows).toMatchObject(Array(2).fill({ questions: 2, failed: 0 }));
});

// A stored label hides the keys of the verdicts and rollouts that it was made from.
test("other labellers reuse the verdicts and rollouts of a consensus", async () => {
  enter(["train-rollouts"]);
  await writeTinyLlama("tiny");
  const others = { "consensus@2:marker": "judge:marker", "bisect@2": "rollouts@2" };
  const args = commandArguments("train-rollouts").map((argument) => others[argument] ?? argument);
  expect(JSON.parse(await thinkfold(CLI, args))).toMatchObject({ solutions: 7, labels: 7 });
  expect(server.calls).toEqual([]);
});
