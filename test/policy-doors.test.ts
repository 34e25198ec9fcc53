import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { generateText } from "ai";
import { expect, test } from "vitest";
import { createThinkfold } from "../src/ai-sdk/index.js";
import { evaluate } from "../src/index.js";
import { sums } from "./support/evaluations.js";
import { loopback } from "./support/loopback.js";
import { poolFavouringLength } from "./support/pools.js";
import { CLI, ROOT, startNode } from "./support/processes.js";
import { startServing, steerable } from "./support/served.js";
import { temporaryFolder } from "./support/tiny-files.js";

const thinkfold = (...args) => startNode([CLI, ...args]).ended;
const policy = join(ROOT, "test/fixtures/policy-v2.json");
const REFUSAL = /policy was tuned on "[^"]+", not on/;
const kindIn = ({ stdout }) => JSON.parse(stdout).rows.find(({ strategy }) => strategy === "auto").confidenceKind;

test("a policy knows a server's only model by its own name, at ask and at replay", async () => {
  const reply = ({ index }) => `The answer is: ${100 + (index % 5 === 0 ? 1 : 0)}`;
  const [tuned, other] = [await loopback({ models: ["one"], reply }), await loopback({ models: ["two"], reply })];
  const folder = await temporaryFolder();
  const [run, otherRun, file] = ["run", "other", "policy.json"].map((name) => join(folder, name));
  await evaluate(sums(10), { baseUrl: tuned.options.baseUrl, strategies: ["cons@4"], out: run });
  await evaluate(sums(1), { baseUrl: other.options.baseUrl, strategies: ["cons@4"], out: otherRun });
  await thinkfold("tune", run, "--shuffles", "4", "--out", file);
  expect(JSON.parse(readFileSync(file, "utf8")).tunedOn).toEqual({ models: ["one"], tasks: ["math"] });

  const ask = ({ options }) =>
    thinkfold("ask", "What is 6 times 7?", "--base-url", options.baseUrl, "--policy", file, "--json");
  expect(JSON.parse((await ask(tuned)).stdout).confidenceKind).toBe("calibrated");
  expect(kindIn(await thinkfold("replay", run, "--strategy", "auto", "--policy", file, "--json"))).toBe("calibrated");
  const before = other.asked.length;
  for (const ended of [await ask(other), await thinkfold("replay", otherRun, "--strategy", "auto", "--policy", file)]) {
    expect(ended.status).toBe(2);
    expect(ended.stdout + ended.stderr).toMatch(/policy was tuned on/);
  }
  expect(other.asked).toHaveLength(before);
}, 60_000);

test("pools that name no model are warned of, and --model names it", async () => {
  const pool = await poolFavouringLength(10);
  const out = join(dirname(pool), "policy.json");
  const tune = async (...flags) =>
    JSON.parse((await thinkfold("tune", pool, "--shuffles", "2", "--out", out, "--json", ...flags)).stdout);
  expect((await tune()).warnings.join()).toContain("names no model");
  const named = await tune("--model", "acme/Sums-1B");
  expect([named.policy.tunedOn.models, named.warnings.join().includes("names no model")]).toEqual([
    ["acme/Sums-1B"],
    false,
  ]);
  expect(kindIn(await thinkfold("replay", pool, "--policy", out, "--shuffles", "2", "--json"))).toBe("estimated");
}, 60_000);

test.each([[["acme/Triage-7B", "two"]], [undefined]])(
  "eval refuses another model before a token is spent: %j",
  async (models) => {
    const server = await loopback({ models: models ?? ["two"] });
    await expect(evaluate(sums(1), { baseUrl: server.options.baseUrl, models, policy })).rejects.toThrow(REFUSAL);
    expect(server.asked).toEqual([]);
  },
);

test("serve refuses a request that would follow it on another model, and no other request", async () => {
  const { named } = steerable(["The answer is: 1"]);
  const { chat } = await startServing({ models: [named], options: { policy } });
  const refused = await chat({ model: "auto" });
  expect([refused.status, refused.json.error.message]).toEqual([400, expect.stringMatching(REFUSAL)]);
  expect((await chat({ model: "cons@2" })).status).toBe(200);
});

test("the AI SDK refuses another model", async () => {
  const server = await loopback();
  const model = createThinkfold({ ...server.options, policy })(server.options.model);
  await expect(generateText({ model, prompt: "What is 6 times 7?", maxRetries: 0 })).rejects.toThrow(REFUSAL);
  expect(server.asked).toEqual([]);
});
