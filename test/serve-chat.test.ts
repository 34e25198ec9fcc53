import { describe, expect, test } from "vitest";
import { ThinkfoldError } from "../src/support/errors.js";
import { CHAT, chunksOf, joined, SUM, startServing, steerable } from "./support/served.js";

const WEATHER = { type: "function", function: { name: "weather", parameters: { type: "object" } } };

describe("a completion", () => {
  test("has the winner, the true total and the tally", async () => {
    const toy = steerable();
    const { chat } = await startServing({ models: [toy.named] });
    const { json } = await chat({ model: "cons@3/toy" });
    const { prompt_tokens, completion_tokens, total_tokens } = json.usage;
    expect(json).toMatchObject({
      object: "chat.completion",
      model: "cons@3/toy",
      choices: [{ message: { role: "assistant", content: "So: The answer is: 42" }, finish_reason: "stop" }],
      thinkfold: { answer: "42", confidence: 2 / 3, tally: [{ count: 2 }, { count: 1 }], strategy: "cons@3" },
    });
    expect([completion_tokens, total_tokens]).toEqual([
      toy.scripted.generatedTokens,
      prompt_tokens + completion_tokens,
    ]);
    expect(json.thinkfold.candidates).toBeUndefined();
  });

  test.each([
    [CHAT, {}, "cons@2"],
    ["/v1/cons@3/chat/completions", {}, "cons@3"],
    ["/v1/cons%403:temperature=1/v1/chat/completions", {}, "cons@3:temperature=1"],
    ["/v1/cons@3/chat/completions", { model: "CONS@4/toy" }, "cons@4"],
    ["/v1/cons@3/chat/completions", { model: "cons@4/toy", strategy: "cons@5" }, "cons@5"],
    ["/chat/completions", { thinkfold: { strategy: "greedy" } }, "greedy"],
    [CHAT, { model: "single" }, "single"],
    [CHAT, { model: "none/toy" }, "none"],
    [CHAT, { model: "short/story" }, "cons@2"],
    [CHAT, { model: "short@2/short/story" }, "short@2"],
  ])("at %s with %j runs %s", async (path, fields, strategy) => {
    const { named } = steerable();
    const { send } = await startServing({ strategy: "cons@2", models: [named, { ...named, name: "short/story" }] });
    expect((await send(path, { messages: SUM, ...fields })).json.thinkfold.strategy).toBe(strategy);
  });

  test("with no strategy gives the model the conversation untouched", async () => {
    const { named } = steerable(({ messages }) => JSON.stringify(messages));
    const { chat } = await startServing({ models: [named], options: { system: "Ours.", answerType: "number" } });
    const messages = [{ role: "system", content: "Be brief." }, ...SUM, { role: "assistant", content: "42" }, ...SUM];
    expect(JSON.parse((await chat({ messages })).json.choices[0].message.content)).toEqual(messages);
  });

  test("votes over tool calls by their canonical values, streamed or not", async () => {
    const calls = ['{"city":"Oslo"}', '{"city":"Rome","days":1}', '{ "days": 1.0, "city": "Rome" }'];
    const { named } = steerable(calls.map((text) => ({ toolCalls: [{ name: "weather", arguments: text }] })));
    const { chat } = await startServing({ models: [named], strategy: "cons@3" });
    const call = {
      id: expect.stringMatching(/^call_/),
      type: "function",
      function: { name: "weather", arguments: calls[1] },
    };
    expect((await chat({ tools: [WEATHER] })).json).toMatchObject({
      choices: [{ message: { content: null, tool_calls: [call] }, finish_reason: "tool_calls" }],
      thinkfold: { confidence: 2 / 3 },
    });
    const chunks = chunksOf((await chat({ tools: [WEATHER], stream: true })).body);
    expect(chunks.at(-2).choices[0].delta.tool_calls).toEqual([{ index: 0, ...call }]);
  });

  test("gives the first sample's calls where no sample's are valid, and not an empty reply", async () => {
    const { named } = steerable([{ toolCalls: [{ name: "weather", arguments: '{"city":' }] }]);
    const { chat } = await startServing({ models: [named], strategy: "cons@2" });
    expect((await chat({ tools: [WEATHER] })).json).toMatchObject({
      choices: [{ message: { tool_calls: [{ function: { arguments: '{"city":' } }] }, finish_reason: "tool_calls" }],
      thinkfold: {
        answer: null,
        warnings: ["2 of 2 samples gave no answer.", expect.stringContaining("not valid JSON")],
      },
    });
  });

  test.each([
    { max_tokens: -1 },
    { top_p: 0 },
    { response_format: { type: "json_schema", json_schema: { name: "any" } } },
  ])("takes %j, as other servers do", async (fields) => {
    const { chat } = await startServing({ models: [steerable(["{}"]).named] });
    expect((await chat(fields)).json.choices).toMatchObject([{ message: { content: "{}" } }]);
  });

  test("reads an earlier refusal as what the assistant said", async () => {
    const { chat } = await startServing({ models: [steerable(({ messages }) => messages[1].content).named] });
    for (const said of [{ content: null, refusal: "No." }, { content: [{ type: "refusal", refusal: "No." }] }]) {
      const { json } = await chat({ messages: [...SUM, { role: "assistant", ...said }, ...SUM] });
      expect(json.choices[0].message.content).toBe("No.");
    }
  });

  test.each([
    ["cons@3", [expect.stringContaining("At temperature 0")]],
    ["cons@3:temperature=1", []],
    ["single", []],
  ])("at a client's temperature of 0, %s warns %j", async (strategy, warnings) => {
    const { chat } = await startServing();
    expect((await chat({ strategy, temperature: 0 })).json.thinkfold.warnings).toEqual(warnings);
  });

  test("hands a tool's result back to the model", async () => {
    const { named } = steerable(({ messages }) => JSON.stringify(messages.slice(1)));
    const { chat } = await startServing({ models: [named] });
    const asked = { role: "assistant", tool_calls: [{ id: "a", function: { name: "weather", arguments: "{}" } }] };
    const told = { role: "tool", tool_call_id: "a", content: [{ type: "text", text: "Rain" }] };
    const { json } = await chat({ messages: [...SUM, asked, told], tools: [WEATHER] });
    expect(JSON.parse(json.choices[0].message.content)).toEqual([
      { role: "assistant", content: "", toolCalls: [{ id: "a", name: "weather", arguments: "{}" }] },
      { role: "tool", content: "Rain", toolCallId: "a" },
    ]);
  });

  test("with a response format is the JSON alone", async () => {
    const { named } = steerable(['{"a": 1}', 'Here: {"a": 2, "b": 3}', '{"b":3,"a":2}']);
    const { chat } = await startServing({ models: [named], strategy: "cons@3" });
    const { json } = await chat({ response_format: { type: "json_object" } });
    expect(JSON.parse(json.choices[0].message.content)).toEqual({ a: 2, b: 3 });
  });

  test("gives each of n choices a seed of its own and a share of the cap", async () => {
    const { named } = steerable(["word ".repeat(100)]);
    const { chat } = await startServing({ models: [named], options: { maxTotalTokens: 40 } });
    const { json } = await chat({ n: 2, seed: 7 });
    expect(json.choices.map(({ finish_reason }) => finish_reason)).toEqual(["length", "length"]);
    expect([json.thinkfold.seed, json.thinkfold.others[0].seed]).toEqual([7, 8]);
    expect(json.usage.completion_tokens).toBeLessThanOrEqual(40);
  });

  test("reports the fields that it did not act on", async () => {
    const { chat } = await startServing();
    const fields = {
      presence_penalty: 1,
      frequency_penalty: 0,
      user: "u",
      logprobs: true,
      reasoning_effort: "minimal",
    };
    expect((await chat(fields)).json.thinkfold.warnings).toEqual([
      'An embedded model does not act on "presence_penalty", "reasoning_effort".',
      expect.stringContaining("logprobs"),
    ]);
  });

  test("uses the operator's verifiers by name", async () => {
    const liking =
      (answer: string) =>
      ({ steps }) =>
        steps.map((step) => (step.includes(answer) ? 0.9 : 0.1));
    const { chat } = await startServing({
      verifiers: new Map([
        ["a", liking("41")],
        ["b", liking("42")],
      ]),
    });
    expect((await chat({ model: "best-of@3" })).json.thinkfold.answer).toBe("41");
    expect((await chat({ model: "best-of@3", thinkfold: { verifier: "b" } })).json.thinkfold.answer).toBe("42");
  });
});

describe("a stream", () => {
  test("has a role, the reply, one finish with the tally, and then the usage", async () => {
    const { chat } = await startServing({ strategy: "cons@3" });
    const whole = (await chat()).json;
    const { body, headers } = await chat({ stream: true, stream_options: { include_usage: true } });
    const chunks = chunksOf(body);
    expect(headers["content-type"]).toBe("text/event-stream");
    expect(chunks[0].choices[0].delta.role).toBe("assistant");
    expect(joined(chunks)).toBe(whole.choices[0].message.content);
    expect(chunks.at(-2)).toMatchObject({ choices: [{ finish_reason: "stop" }], thinkfold: { answer: "42" } });
    expect(chunks.at(-1)).toMatchObject({ choices: [], usage: whole.usage });
    expect(new Set(chunks.map(({ id, object }) => id + object)).size).toBe(1);
  });

  test.each([
    [undefined, "One two three. END four", {}],
    ["model", "<think>\nLet me see.\n</think>\n\nOne two three. END", {}],
    ["template", "Let me see.\n</think>\n\nOne two three.", {}],
    ["template", "Let me see, ".repeat(20), { max_tokens: 20 }],
  ] as const)("of a plain sample adds up to the unstreamed reply (thinking: %s)", async (thinking, reply, fields) => {
    const { named } = steerable(({ text }) => (text === "" ? reply : "At last."), { thinking });
    const { chat } = await startServing({ models: [named] });
    const { message } = (await chat({ stop: "END", ...fields })).json.choices[0];
    const chunks = chunksOf((await chat({ stop: "END", ...fields, stream: true })).body);
    expect([joined(chunks), joined(chunks, "reasoning_content")]).toEqual([
      message.content,
      message.reasoning_content ?? "",
    ]);
    expect(chunks.length).toBeGreaterThan(4);
  });

  test("is kept alive, and a late failure is an event in it", async () => {
    const toy = steerable();
    toy.allow(0);
    const { open, metrics } = await startServing({ models: [toy.named], keepAlive: 0.01 });
    let body = "";
    for await (const piece of await open(CHAT, { model: "cons@3", messages: SUM, stream: true })) {
      body += piece;
      if (body.split(": keep-alive").length > 2) toy.allow(9, new ThinkfoldError("engine-died", "The engine died."));
    }
    expect(chunksOf(body).at(-1).error).toMatchObject({
      code: "engine_died",
      type: "server_error",
      status: 500,
    });
    expect(await metrics()).toContain('strategy="cons",status="500"} 1');
  });

  test("that fails early has its status, and an unforeseen cause is only logged", async () => {
    const toy = steerable();
    toy.allow(9, new Error("private"));
    const { chat, entries } = await startServing({ models: [toy.named], keepAlive: 3600 });
    const { status, body } = await chat({ stream: true });
    expect([status, body.includes("private")]).toEqual([500, false]);
    await expect.poll(() => entries).toMatchObject([{ status: 500, error: "internal_error", cause: "private" }]);
  });

  test("shows every token of every branch on request", async () => {
    const { chat } = await startServing();
    const chunks = chunksOf((await chat({ model: "cons@3", stream: true, thinkfold: { events: true } })).body);
    const tokens = chunks.flatMap(({ thinkfold }) => thinkfold?.events ?? []).filter(({ type }) => type === "token");
    expect(tokens.length).toBe(chunks.at(-1).thinkfold.usage.generatedTokens);
  });
});

test("every id of /v1/models can be looked up and asked", async () => {
  const { send, chat } = await startServing({ maxN: 4, options: { maxTokens: 64 } });
  const ids = (await send("/v1/cons@2/models")).json.data.map(({ id }) => id);
  expect(ids).toEqual(expect.arrayContaining(["toy", "cons@4/toy", "adaptive@4/toy", "budget@32/toy"]));
  for (const model of ids) {
    expect((await send(`/v1/models/${encodeURIComponent(model)}`)).json.id).toBe(model);
    expect([model, (await chat({ model })).status]).toEqual([model, 200]);
  }
});
