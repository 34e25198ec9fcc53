import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { SUM, startServing, startUpstream, steerable, streaming } from "./support/served.js";

const asSolve = (strategy: string) => ({ thinkfold: { strategy, as_solve: true } });
const run = (code: string, settings: object) =>
  promisify(execFile)(process.execPath, ["--input-type=module", "-e", code], { env: { ...process.env, ...settings } });

test("the program repeats a cascade of named models, and asks for what the server withholds", async () => {
  const upstreams = await Promise.all(
    [41, 42].map((n) => startUpstream(streaming([{ content: `The answer is: ${n}` }]))),
  );
  const [small, large] = upstreams.map(({ named }) => ({ ...named, model: "up" }));
  const folder = mkdtempSync(join(tmpdir(), "thinkfold-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const policy = join(folder, "policy.json");
  const stages = [{ model: "small", accept: { probability: 0.9 } }, { model: "large" }];
  writeFileSync(policy, JSON.stringify({ version: 3, stages, settings: { system: "Be brief." } }));
  const models = [
    { ...large, name: "large", sampling: { temperature: 0.2 } },
    { ...small, name: "small" },
  ];
  const { chat } = await startServing({ models, options: { policy } });
  const { code, stage } = (await chat(asSolve("cascade"))).json.thinkfold;
  const takeRequests = () => upstreams.map(({ seen }) => seen.splice(0).map(({ body }) => body));
  const original = takeRequests();
  expect([stage, ...original.map(({ length }) => length)]).toEqual([2, 1, 1]);

  const settings = { POLICY: policy, MODEL_BASE_URL: large.baseUrl, MODEL_1_BASE_URL: small.baseUrl };
  for (const withheld of Object.values(settings)) expect(code).not.toContain(withheld);
  await expect(run(code, {})).rejects.toMatchObject({ stderr: expect.stringContaining("variable MODEL_BASE_URL") });
  expect((await run(code, settings)).stdout).toMatch(/^42 /);
  expect(takeRequests()).toEqual(original);
});

test.for([
  { stop: "\n" },
  { tools: [{ type: "function", function: { name: "add" } }] },
  { messages: [{ role: "tool", content: "3", tool_call_id: "a" }, ...SUM] },
])("what solve() cannot take is refused: %j", async (fields) => {
  const { status, json } = await (await startServing()).chat({ ...fields, ...asSolve("cons@2") });
  expect([status, json.error.param]).toEqual([400, "thinkfold.as_solve"]);
});

test("only a request that asks for the program gets it", async () => {
  const { json } = await (await startServing()).chat({ strategy: "cons@2" });
  expect(json.thinkfold).not.toHaveProperty("code");
});

test.for([
  ["cons@2+rci", [1, 1, 0, 2], "1"],
  ["cons@2+rci+rci", [1, 1, 0, 2, 0, 3], "1"],
  ["cons@2+rci+rci", [1, 1, 0, 2, 0, 1], undefined],
  ["cons@2+rci", [1, 1, 0, 1], undefined],
  ["rci", [1, 0, 2], undefined],
] as const)("%s with the answers %j overrules the vote for %s", async ([strategy, answers, voted]) => {
  const { chat } = await startServing({ models: [steerable(answers.map((n) => `The answer is: ${n}`)).named] });
  const { answer, overruled } = (await chat(asSolve(strategy))).json.thinkfold;
  expect(answer).toBe(String(answers.at(-1)));
  expect(overruled).toEqual(voted && { answer: voted, tally: [{ answer: voted, count: 2, weight: 2 }] });
});

test("each strategy that is listed for one model of an upstream runs on it", async () => {
  const upstream = await startUpstream(streaming([{ content: "The answer is: 42" }]), ["other", "up"]);
  const named = { ...upstream.named, dialect: { extends: "generic", topLogprobs: 0 } };
  const { send, chat } = await startServing({ upstream: named, maxN: 4 });
  const [plain, ...offers] = (await send("/v1/models?model=up")).json.data.map(({ thinkfold }) => thinkfold);
  expect([plain.model, offers.length > 5]).toEqual(["up", true]);
  for (const { model, strategy } of offers) {
    const { json } = await chat({ model, ...asSolve(strategy) });
    expect(json.error?.message ?? json.thinkfold.answer, strategy).toBe("42");
  }
});
