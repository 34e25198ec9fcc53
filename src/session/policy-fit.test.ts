import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loopback } from "../../test/support/loopback.js";
import { CLI, ROOT, startNode } from "../../test/support/processes.js";
import { solve } from "../index.js";
import { digest } from "../support/digest.js";
import { scriptedModel } from "../testing.js";
import { policyOf } from "./policy-file.js";
import { compareModels, taskNameOf } from "./policy-fit.js";

const [V1, V2] = ["policy-v1-named.json", "policy-v2.json"].map((name) => join(ROOT, "test/fixtures", name));
const parsed = (path) => JSON.parse(readFileSync(path, "utf8"));
const TEAMS = ["billing", "shipping", "account", "other"];
const TUNED = "acme/Triage-7B";

async function ticket(model, options) {
  const server = await loopback({ models: [model], reply: "The answer is: billing" });
  return { server, solving: solve("My parcel is late.", { ...server.options, model, choices: TEAMS, ...options }) };
}
const resultOf = async (model, options) => (await ticket(model, options)).solving;

test.each([
  ["Qwen/Qwen3-8B", "qwen/qwen3-8b", "same"],
  ["Qwen/Qwen3-8B", "Qwen/Qwen3-8B:Q4_0", "same"],
  ["Qwen/Qwen3-8B", "Qwen/Qwen3-8B-GGUF:Q4_K_M", "same"],
  ["Qwen/Qwen3-8B", "./Qwen3-8B-Q4_K_M.gguf", "same"],
  ["Qwen/Qwen3-8B", "qwen3:8b", "same"],
  ["llama3.2", "llama3.2:latest", "same"],
  ["gpt-4o-mini", "openai/gpt-4o-mini", "same"],
  ["Qwen/Qwen3-8B:Q8_0", "Qwen/Qwen3-8B:Q4_0", "related"],
  ["/runs/a/model.gguf", "/runs/b/model.gguf", "related"],
  ["Qwen/Qwen3-8B", "C:\\models\\Qwen3-8B.gguf", "related"],
  ["qwen3:8b", "qwen3:14b", "other"],
  ["Qwen3-1.7B", "Qwen3-17B", "other"],
  ["gpt-4o", "gpt-4o-mini", "other"],
  ["gpt-4o", "gpt-4o-2024-08-06", "other"],
])("%s and %s: %s", (first, second, relation) => {
  expect([compareModels(first, second), compareModels(second, first)]).toEqual([relation, relation]);
});

test("the names of tasks, which policies store, stay as they are", () => {
  const schema = { properties: { total: {}, due: {} } };
  expect([
    taskNameOf({ type: "number" }, {}),
    taskNameOf({ type: "math" }, {}),
    taskNameOf({ type: "choice", choices: ["A", "B"] }, {}),
    taskNameOf({ type: "choice", choices: ["Yes", "No"] }, {}),
    taskNameOf({ type: "json" }, { responseFormat: { schema } }),
    taskNameOf({ type: "text" }, { tools: [{ name: "search" }] }),
  ]).toEqual(["math", "math", "choice", "choices: no, yes", "fields: due, total", "tools: search"]);
});

describe("without a policy", () => {
  test("a model that gives one label to every ticket is not believed", async () => {
    const model = scriptedModel(["The answer is: billing"]);
    for (const strategy of ["auto", "auto:effort=1"]) {
      const { confidence, confidenceKind } = await solve("My parcel is late.", { model, choices: TEAMS, strategy });
      expect([confidenceKind, confidence > 0.5, confidence <= 0.7]).toEqual(["estimated", true, true]);
    }
  });

  test("agreement is worth less among fewer choices, and always more than a blind guess", async () => {
    const model = scriptedModel(["The answer is: billing"]);
    const among = async (choices) =>
      (await solve("Who?", { model, choices, answerType: choices ? "choice" : "text" })).confidence;
    const chances = [0.5, await among(TEAMS.slice(0, 2)), await among([...TEAMS, "legal", "sales"]), await among()];
    expect([...new Set(chances)].sort()).toEqual(chances);
  });
});

describe("a policy of version 2", () => {
  test.each([V2, parsed(V2)])("is calibrated on its model and task: %#", async (policy) => {
    const result = await resultOf(TUNED, { policy, choices: TEAMS.toReversed() });
    expect(result).toMatchObject({ confidenceKind: "calibrated", confidence: expect.closeTo(0.683, 3), warnings: [] });
  });

  test("refuses another model before a token is spent", async () => {
    const { server, solving } = await ticket("acme/Other-7B", { policy: V2 });
    const message = expect.stringMatching(/tuned on "acme\/Triage-7B", not on "acme\/Other-7B"/);
    await expect(solving).rejects.toMatchObject({ code: "bad-option", message });
    expect(server.asked).toEqual([]);
  });

  test("keeps a server of another model from starting", async () => {
    const ended = await startNode([CLI, "serve", "--model", "acme/Other-7B", "--port", "0", "--policy", V2]).ended;
    expect(ended).toMatchObject({ status: 2, stderr: expect.stringContaining("The policy was tuned on") });
  });

  test("is only an estimate on another copy of its model", async () => {
    expect(await resultOf("mirror/Triage-7B", { policy: V2 })).toMatchObject({ confidenceKind: "estimated" });
  });

  test("is only an estimate without the verifier that it was tuned with", async () => {
    const file = parsed(V2);
    const policy = { ...file, confidence: { ...file.confidence, verifier: 0.5 } };
    expect(await resultOf(TUNED, { policy })).toMatchObject({ confidenceKind: "estimated" });
  });

  test("gives the untuned confidence on another kind of task, and says so", async () => {
    const choices = ["billing", "sales"];
    const { confidence } = await resultOf(TUNED, { choices });
    expect(await resultOf(TUNED, { choices, policy: V2 })).toMatchObject({
      ...{ confidence, confidenceKind: "estimated" },
      warnings: [expect.stringMatching(/another kind.*not "choices: billing, sales"/)],
    });
  });
});

describe("a policy of version 1", () => {
  test("keeps the hash by which run folders and progress files know it", () => {
    expect([V1, parsed(V1)].map((given) => digest(policyOf(given)))).toEqual(Array(2).fill("ea5f3fa986128834d4a0481c"));
  });

  test("is calibrated on the model that its notes name", async () => {
    const result = await resultOf(TUNED, { policy: V1 });
    expect(result).toMatchObject({ confidenceKind: "calibrated", confidence: expect.closeTo(0.69, 1) });
  });

  test("refuses another model, where its notes hold a model's id", async () => {
    await expect(resultOf("other", { policy: V1 })).rejects.toThrow("The policy was tuned on");
  });

  test("is followed with the untuned confidence, where its notes may hold a nickname", async () => {
    const { confidence } = await resultOf("other");
    const policy = { ...JSON.parse(readFileSync(V1, "utf8")), about: { pools: [{ model: "home" }] } };
    expect(await resultOf("other", { policy })).toMatchObject({
      ...{ confidence, confidenceKind: "estimated" },
      warnings: [expect.stringContaining("Tune again")],
    });
  });
});
