/** `serve` in front of an application's ordinary traffic. */
import { once } from "node:events";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { loopback } from "./support/loopback.js";
import { holds } from "./support/seeded.js";
import { CHAT, chunksOf, joined, SUM, startServing, startUpstream, steerable } from "./support/served.js";

const user = (content) => ({ role: "user", content });
const STORY = [user("Tell me about your day.")];
const PROSE = "I am sorry to hear that. Please write to the shop, and ask them for a new date or a refund.";
const event = (delta, finish_reason = null) => `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`;

/** An upstream that streams these deltas, as OpenAI does. */
async function serving(deltasOf, settings = {}, finish = "stop") {
  const upstream = await startUpstream(async (body, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    for await (const delta of deltasOf(upstream.seen.length - 1, body)) response.write(event(delta));
    response.end(`${event({}, finish)}data: [DONE]\n\n`);
  });
  return { seen: upstream.seen, ...(await startServing({ upstream: upstream.named, strategy: "auto", ...settings })) };
}

const saying =
  (...replies) =>
  (index) => [{ content: replies[index % replies.length] }];

describe("under auto", () => {
  test.each([
    [[user("My order 4417 cost $59 and is 3 days late. What can I do?")], PROSE],
    [
      [user("What does this code do?\nx = [i**2 for i in range(10)]")],
      "It lists the squares of 0 to 9, which end at 81.",
    ],
    [
      [user("Turn these notes into a memo:\nA. Budget review\nB. Hiring plan")],
      "Memo\n\nA. We review the budget.\nB. We plan to hire.",
    ],
    [
      [{ role: "system", content: "Translate. Output only the translation." }, user("How many rooms are free?")],
      "Combien de chambres sont libres ?",
    ],
    [[user("Write a function that debounces a callback.")], "```js\nconst debounce = (f) => f;\n```"],
    [[user("Hi")], "Hello! How can I help you today?"],
  ])("%j is sent as it is, once, with no limit on its length", async (messages, reply) => {
    const { chat, seen } = await serving(saying(reply));
    const { json } = await chat({ messages });
    expect(json.choices[0]).toMatchObject({ message: { content: reply }, finish_reason: "stop" });
    expect(json.thinkfold).toMatchObject({ confidence: null, warnings: [] });
    expect(seen).toHaveLength(1);
    expect(seen[0].body.messages).toEqual(messages);
    expect(seen[0].body).not.toHaveProperty("max_tokens");
  });

  test("a long reply is not cut", async () => {
    const words = Array.from({ length: 3000 }, () => ({ content: " word" }));
    const { chat } = await serving(() => words);
    const [choice] = (await chat({ messages: STORY })).json.choices;
    expect([choice.message.content.length, choice.finish_reason]).toEqual([15_000, "stop"]);
  });

  test("prose passes through byte for byte, streamed or not, after a thought or not", async () => {
    let deltas = [];
    const { chat, seen } = await serving(() => deltas);
    const blank = fc.constantFrom(" ", "    ", "\n", "\n\n", "\r\n", "\t", "\u00a0");
    const marks = fc.constantFrom("</think>", "`<think>`", "<|im_end|>", "```", "**", "é", "数", "😀", "\\n", '"', "<");
    const edge = fc.array(fc.oneof(blank, marks), { maxLength: 4 });
    await holds(
      fc.asyncProperty(edge, edge, fc.boolean(), fc.boolean(), async (before, within, thinks, stream) => {
        const pieces = [...before, PROSE, ...within, PROSE, ...before.filter((piece) => piece.trim() === "")];
        const thought = thinks ? [{ reasoning_content: "They are upset." }] : [];
        deltas = [...thought, ...pieces.map((content) => ({ content }))];
        const { json, body } = await chat({ messages: STORY, stream });
        expect(stream ? joined(chunksOf(body)) : json.choices[0].message.content).toBe(pieces.join(""));
        expect(seen.splice(0)).toHaveLength(1);
      }),
      150,
    );
  });

  test("an untyped stream is relayed before the upstream has ended", async () => {
    let release = (_?: unknown) => {};
    const held = new Promise((resolve) => {
      release = resolve;
    });
    const { open, seen } = await serving(async function* () {
      yield { content: "Dear Ada," };
      await held;
      yield { content: " thank you." };
    });
    const response = await open(CHAT, { messages: [user("Write an email to Ada.")], stream: true });
    let first = "";
    while (!first.includes("Dear Ada,")) first += response.read() ?? (await once(response, "readable")).join("");
    release();
    expect(joined(chunksOf(first + (await text(response))))).toBe("Dear Ada, thank you.");
    expect(seen).toHaveLength(1);
  });

  test("a streamed request that names a type, or follows the events, still votes", async () => {
    for (const thinkfold of [{ answer_type: "number" }, { events: true }]) {
      const { chat, seen } = await serving(saying("The answer is 42."));
      expect(joined(chunksOf((await chat({ stream: true, thinkfold })).body))).toBe("The answer is 42.");
      expect(seen).toHaveLength(3);
    }
  });

  test("a refusal stays a refusal", async () => {
    const refusal = "I can't help with that.";
    const { chat, seen } = await serving(() => [
      { content: null, refusal: "I can't" },
      { refusal: " help with that." },
    ]);
    expect((await chat()).json.choices[0].message).toMatchObject({ content: null, refusal });
    const chunks = chunksOf((await chat({ stream: true })).body);
    expect([joined(chunks), joined(chunks, "refusal")]).toEqual(["", refusal]);
    expect(seen).toHaveLength(2);
  });

  test.each(["auto", "cons@8"])("%s makes no call that most samples refused to make", async (strategy) => {
    const refusal = "I can't help with that.";
    const call = { index: 0, id: "1", function: { name: "cancel_order", arguments: "{}" } };
    const tools = [{ type: "function", function: { name: "cancel_order" } }];
    const { chat } = await serving((index) => [index % 4 === 0 ? { tool_calls: [call] } : { refusal }]);
    const { choices, thinkfold } = (await chat({ tools, strategy })).json;
    expect(choices).toMatchObject([{ message: { refusal }, finish_reason: "stop" }]);
    expect([choices[0].message.tool_calls, thinkfold.answer]).toEqual([undefined, null]);
  });

  test("annotations are kept", async () => {
    const url_citation = { start_index: 2, end_index: 9, title: "Shop", url: "https://example.com" };
    const annotations = [{ type: "url_citation", url_citation }];
    const { chat } = await serving(() => [{ content: `  ${PROSE}` }, { annotations }]);
    const { message } = (await chat({ messages: STORY })).json.choices[0];
    expect(message).toMatchObject({ content: `  ${PROSE}`, annotations });
    const chunks = chunksOf((await chat({ messages: STORY, stream: true })).body);
    expect(chunks.flatMap(({ choices }) => choices[0].delta.annotations ?? [])).toEqual(annotations);
  });

  test("a filtered reply ends as the upstream ended it", async () => {
    const { chat, seen } = await serving(saying("It began"), {}, "content_filter");
    const { status, json } = await chat();
    expect([status, seen.length, json.thinkfold.answer]).toEqual([200, 1, null]);
    expect(json.choices[0]).toMatchObject({ message: { content: "It began" }, finish_reason: "content_filter" });
  });

  test("a stated answer is voted on, and a tie takes 16 samples at most", async () => {
    const { chat, seen } = await serving(saying("The answer is 41.", "The answer is 42."));
    expect((await chat()).json.thinkfold.tally).toHaveLength(2);
    expect(seen).toHaveLength(16);
    expect((await chat({ n: 2 })).json.thinkfold.usage.calls).toBeLessThanOrEqual(16);
  });

  test("an embedded model writes past 1,024 tokens too", async () => {
    const { chat } = await startServing({ models: [steerable([" word".repeat(1500)]).named], strategy: "auto" });
    const { json } = await chat({ messages: STORY });
    expect([json.choices[0].message.content.length, json.thinkfold.usage.calls]).toEqual([7500, 1]);
  });
});

test("a vote on a sum needs no instruction", async () => {
  const { chat, seen } = await serving(saying("6 times 7 is 41.", "6 times 7 is 42.", "6 * 7 = 42", "It is 42."));
  const { thinkfold } = (await chat({ model: "cons@8/up" })).json;
  expect(thinkfold).toMatchObject({ answer: "42", confidence: 0.75 });
  expect(seen.map(({ body }) => body.messages)).toEqual(Array(8).fill(SUM));
});

test("an answer type that the request or the operator names brings its instruction and its length", async () => {
  for (const [request, options] of [
    [{ thinkfold: { answer_type: "number" } }, {}],
    [{}, { answerType: "number" }],
  ]) {
    const { chat, seen } = await serving(saying("The answer is: 42"), { options });
    await chat(request);
    expect(seen[0].body).toMatchObject({ max_tokens: 1024, messages: [user(expect.stringContaining("the number"))] });
  }
});

test("under the operator's cap, one sample may take it all, and a wave shares it", async () => {
  const { chat, seen } = await serving(saying(PROSE), { options: { maxTotalTokens: 40_000 } });
  await chat({ messages: STORY });
  await chat({ messages: STORY, model: "cons@4/up" });
  const [alone, ...wave] = seen.map(({ body }) => body.max_tokens);
  expect(alone).toBeGreaterThan(39_900);
  expect(wave).toEqual(Array(4).fill(Math.floor(alone / 4)));
});

test.each([
  ["anthropic", {}],
  ["vllm", { thinks: true }],
])("%s, whose route needs a length, is given a long one", async (dialect, script) => {
  const server = await loopback({ dialect, reply: PROSE, ...script });
  const { chat } = await startServing({ upstream: { name: "upstream", model: "", ...server.options } });
  expect((await chat({ model: "auto", messages: STORY })).json.choices[0].message.content).toBe(PROSE);
  expect(server.asked.map(({ body }) => body.max_tokens > 3000)).toEqual([true]);
});
