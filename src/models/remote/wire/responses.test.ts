import { stepCountIs } from "ai";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { adder, BOTH_WAYS } from "../../../../test/support/ai-sdk.js";
import { loopback, type Script } from "../../../../test/support/loopback.js";
import { SIGNATURE } from "../../../../test/support/loopback-dialects.js";
import { thinkfold } from "../../../ai-sdk/index.js";
import { solve } from "../../../session/solve.js";

vi.mock("../../../support/http.js", async (original) => ({ ...(await original<object>()), backoffMs: () => 1 }));

const QUESTION = "What is 6 times 7?";

async function ask(script: Script, options = {}) {
  const server = await loopback({ dialect: "openai", ...script });
  const dialect = { extends: "openai", protocol: "responses" } as const;
  const result = await solve(QUESTION, { ...server.options, dialect, strategy: "single", ...options });
  return { server, result, body: server.asked.at(-1)?.body };
}

test.each(BOTH_WAYS)(
  "under %s, tools that the chat route refuses go there, with their reasoning",
  async (_, generate) => {
    const toolCall = { name: "add", arguments: '{"a":40,"b":2}' };
    const server = await loopback({ dialect: "openai", hiddenTokens: 9, toolCall, reply: "" });
    const model = thinkfold("small", { ...server.options, strategy: "single", reasoningEffort: "high" });
    const { tools, seen } = adder();
    const { totalUsage } = await generate({ model, prompt: QUESTION, tools, stopWhen: stepCountIs(2) });
    expect(seen[0]).toEqual([40, 2]);
    expect(totalUsage).toMatchObject({ outputTokens: server.billed.generatedTokens, reasoningTokens: 18 });
    expect(server.asked.filter(({ path }) => path !== "/v1/responses")).toHaveLength(1);
    expect(server.asked.at(-1)?.body).toMatchObject({
      ...{ store: false, reasoning: { effort: "high" }, tools: [{ name: "add", strict: false }] },
      input: [
        { role: "user", content: QUESTION },
        { type: "reasoning", id: "rs_a", encrypted_content: SIGNATURE },
        { type: "function_call", call_id: "call_a", ...toolCall },
        { type: "function_call_output", call_id: "call_a", output: '{"sum":42}' },
      ],
    });
    await generate({ model, prompt: QUESTION });
    expect(server.asked.at(-1)?.path).toBe("/v1/chat/completions");
  },
);

test("a model that has no chat route is found there, also behind Azure's dated URL", async () => {
  const server = await loopback({ dialect: "azure", responsesOnly: true });
  const baseUrl = server.baseUrl.replace("/v1", "/deployments/small?api-version=1");
  const { answer, usage } = await solve(QUESTION, { ...server.options, baseUrl, model: "small", strategy: "cons@2" });
  expect({ answer, usage }).toMatchObject({ answer: "42", usage: { ...server.billed, estimated: false } });
  expect(server.asked.at(-1)?.path).toBe("/responses");
});

test("a dialect can choose it, for JSON and logprobs too", async () => {
  const { result, body } = await ask({ reply: '{"product":42}' }, { schema: z.object({ product: z.int() }) });
  expect([result.answer, body.text.format.strict]).toEqual([{ product: 42 }, true]);
  const scored = await ask({}, { strategy: "deepconf@1:k=3" });
  expect(scored.result.candidates[0]?.scores.topConfidence).toBe(2);
});

test.each([5, 20])("a limit of %i tokens cuts a reply", async (maxTokens) => {
  const { result } = await ask({ reply: "on ".repeat(50) }, { maxTokens, answerType: "free" });
  expect(result).toMatchObject({ text: "on ".repeat(maxTokens).trim(), candidates: [{ status: "cut-off" }] });
});

test("an error in the stream keeps its code", async () => {
  const failing = ask({ fault: () => ({ after: 3, how: "error" }) }, { retries: 0 });
  await expect(failing).rejects.toMatchObject({
    message: expect.stringContaining("fell over"),
    upstreamCode: "server_error",
  });
});
