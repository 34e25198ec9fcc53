/** The caps hold on servers whose counts are missing, or are not what their prompts suggest. */
import type { ServerResponse } from "node:http";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { holds } from "../../../test/support/seeded.js";
import { startUpstream } from "../../../test/support/served.js";
import { loadModel } from "../../session/load.js";
import { solve } from "../../session/solve.js";

vi.mock("../../support/http.js", async (original) => ({ ...(await original<object>()), backoffMs: () => 1 }));

const QUESTION = "What is 6 times 7?";
const event = (fields: object) => `data: ${JSON.stringify(fields)}\n\n`;

function stream(response: ServerResponse, chunks: string[], finish?: string, usage?: object) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(event({ choices: [{ delta: { role: "assistant", content: "" } }] }));
  for (const content of chunks) response.write(event({ choices: [{ delta: { content } }] }));
  if (!finish) return response.end();
  return response.end(`${event({ choices: [{ delta: {}, finish_reason: finish }], usage })}data: [DONE]\n\n`);
}

async function modelOn(answer: Parameters<typeof startUpstream>[0]) {
  const { named, seen } = await startUpstream(answer);
  return { seen, model: await loadModel("up", { baseUrl: named.baseUrl, dialect: "generic", apiKey: "" }) };
}

const unlessLost = (error) => expect(error.code).toBe("upstream-failed");

test("when half the streams break during hidden reasoning, no more is made than the cap", async () => {
  let [made, requests] = [0, 0];
  const { model } = await modelOn(({ max_tokens: limit }, response) => {
    const tokens = Math.min(limit, 374);
    made += tokens;
    if (requests++ % 2 === 1) return stream(response, []);
    return stream(response, ["The answer is 42."], "stop", { prompt_tokens: 30, completion_tokens: tokens });
  });
  const { answer } = await solve(QUESTION, { model, strategy: "cons@16", maxTokens: 400, maxTotalTokens: 3000 });
  expect(answer).toBe("42");
  expect(made).toBeLessThanOrEqual(3000);
});

test("with no usage, the cap holds however many tokens a chunk has and wherever a stream breaks", async () => {
  let script = { length: 1, perChunk: 1, breaksEvery: 1 };
  let [made, requests] = [0, 0];
  const { model } = await modelOn(({ max_tokens: limit }, response) => {
    const tokens = Math.min(limit, script.length);
    made += tokens;
    const chunks = "7".repeat(tokens).match(new RegExp(`.{1,${script.perChunk}}`, "g")) ?? [];
    if (++requests % script.breaksEvery === 0) return stream(response, chunks.slice(0, 2));
    return stream(response, chunks, tokens === limit ? "length" : "stop");
  });
  const scripts = fc.record({
    length: fc.integer({ min: 100, max: 1500 }),
    perChunk: fc.integer({ min: 1, max: 8 }),
    breaksEvery: fc.constantFrom(3, 1000),
  });
  await holds(
    fc.asyncProperty(scripts, async (drawn) => {
      [script, made, requests] = [drawn, 0, 0];
      await solve(QUESTION, { model, strategy: "cons@40", maxTotalTokens: 3000 }).catch(unlessLost);
      expect(made).toBeGreaterThanOrEqual(drawn.length);
      expect(made).toBeLessThanOrEqual(3000);
    }),
    20,
  );
});

test("a reply with no count that ran into its limit is reported at that limit", async () => {
  const { model } = await modelOn((_, response) => stream(response, ["1 2 3 4", " 5 6 7 8"], "length"));
  const { usage } = await solve(QUESTION, { model, strategy: "single", maxTokens: 16 });
  expect(usage).toMatchObject({ generatedTokens: 16, estimated: true });
});

test("what a gateway adds to each prompt is learnt from the first reply, and kept for later questions", async () => {
  const usage = { prompt_tokens: 1530, completion_tokens: 5 };
  const { model, seen } = await modelOn((_, response) => stream(response, ["The answer is 42."], "stop", usage));
  const options = { model, strategy: "cons@16", maxTokens: 20, prices: { prompt: 1e6, generated: 1e6 }, maxCost: 5000 };
  for (const question of [QUESTION, "What is 7 times 6?"]) {
    expect(await solve(question, options)).toMatchObject({ stopReason: "cost-limit", usage: { cost: 3 * 1535 } });
    expect(seen.splice(0)).toHaveLength(3);
  }
});

test("a length that the server has refused is not asked for again", async () => {
  const message = "max_tokens is too large: this model supports at most 4096 completion tokens.";
  const { model, seen } = await modelOn(({ max_tokens: limit }, response) =>
    limit > 4096
      ? response.writeHead(400).end(JSON.stringify({ error: { message } }))
      : stream(response, ["42"], "stop"),
  );
  for (const _ of [1, 2]) await solve(QUESTION, { model, strategy: "single", maxTokens: 16_000 });
  expect(seen.map(({ body }) => body.max_tokens)).toEqual([16_000, 8000, 4000, 4000]);
});
