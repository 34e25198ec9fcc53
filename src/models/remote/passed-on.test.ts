/** What passes between a caller and a server besides the text: unknown fields, headers, ids and error codes. */
import { expect, test } from "vitest";
import { loopback } from "../../../test/support/loopback.js";
import { startUpstream } from "../../../test/support/served.js";
import { endingOf } from "../../session/chat-ending.js";
import { execute } from "../../session/execute.js";
import { planChat } from "../../session/plan-chat.js";
import { openSession } from "../../session/session.js";
import { solve } from "../../session/solve.js";

const signed = { extra_content: { google: { thought_signature: "c2ln" } } };

test("unknown fields go both ways, with the run's headers, the request's id and every count", async () => {
  const detail = (fields) => ({ reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
  const call = { index: 0, id: "b", type: "function", function: { name: "f", arguments: "{}" }, ...signed };
  const usage = {
    ...{ prompt_tokens: 30, prompt_tokens_details: { cached_tokens: 10, cache_write_tokens: 15 } },
    ...{ completion_tokens: 9, completion_tokens_details: { reasoning_tokens: 4 } },
  };
  const events = [
    ...[detail({ text: "h" }), detail({ text: "m", signature: "s" })].map((delta) => ({ choices: [{ delta }] })),
    { choices: [{ delta: { tool_calls: [call], audio: null }, finish_reason: "tool_calls" }], usage },
  ];
  const { named, seen } = await startUpstream((_, response) => {
    response.writeHead(200, { "content-type": "text/event-stream", "x-request-id": "req_1" });
    response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
  });
  const session = openSession({
    baseUrl: named.baseUrl,
    model: "up",
    dialect: "generic",
    apiKey: "",
    strategy: "single",
  });
  const toolCalls = [{ id: "a", name: "f", arguments: "{}", extra: signed }];
  const messages = [
    { role: "user", content: "Go." },
    { role: "assistant", content: "", toolCalls, extra: { reasoning_content: "so", role: "system" } },
    { role: "tool", content: "1", toolCallId: "a" },
  ] as const;
  const planned = planChat(messages, { tools: [{ name: "f" }] }, { ...session, upstreamHeaders: { traceparent: "t" } });
  const result = await execute(planned);
  expect(seen[0]).toMatchObject({ headers: { traceparent: "t" } });
  expect(seen[0]?.body.messages[1]).toMatchObject({ role: "assistant", reasoning_content: "so", tool_calls: [signed] });
  expect(endingOf(result, planned).extra).toEqual(detail({ text: "hm", signature: "s" }));
  expect(result.toolCalls).toEqual([{ id: "b", name: "f", arguments: "{}", extra: signed }]);
  expect(result.requestIds).toEqual(["req_1"]);
  expect(result.usage).toMatchObject({ cachedTokens: 10, cacheWriteTokens: 15, reasoningTokens: 4 });
});

test.each([
  [400, "The upstream server answered 400: No. See [hidden]."],
  [401, "The upstream server answered 401."],
])("a %i keeps its code and id, and has a message for clients", async (status, publicMessage) => {
  const body = JSON.stringify({ error: { message: "No. See http://inside/docs", code: "bad_thing" } });
  const { options } = await loopback({ fault: () => ({ status, body, headers: { "request-id": "req_2" } }) });
  const expected = { upstreamCode: "bad_thing", requestId: "req_2", publicMessage };
  await expect(solve("Hi", { ...options, strategy: "single" })).rejects.toMatchObject(expected);
});

test.each([
  ["anthropic", ["name", "priority"]],
  ["ollama", ["name", "priority", "cache_control"]],
  ["vllm", []],
])("a message's fields that %s has no place for are warned of", async (dialect, lost) => {
  const { options } = await loopback({ dialect });
  const extra = { priority: 1, cache_control: { type: "ephemeral" } };
  const messages = [{ role: "user", content: "Go.", name: "billing", extra }];
  const { warnings } = await execute(planChat(messages, {}, openSession({ ...options, strategy: "single" })));
  expect(warnings.flatMap((warning) => /take this (\w+)/.exec(warning)?.[1] ?? [])).toEqual(lost);
});
