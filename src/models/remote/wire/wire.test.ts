import fc from "fast-check";
import { expect, it } from "vitest";
import { streamOf } from "../../../../test/support/loopback-dialects.js";
import { holds } from "../../../../test/support/seeded.js";
import { THINK_TAGS } from "../../../runtime/text/thinking.js";
import { parseJson } from "../../../support/json-value.js";
import { fieldsOf } from "../fields.js";
import { anthropicMessages } from "./anthropic.js";
import { framingFor } from "./framing.js";
import { llamaCompletion } from "./llama-cpp.js";
import { ollamaChat } from "./ollama.js";
import { completions, openAiChat } from "./openai.js";
import { WireReply } from "./reply.js";
import { openAiResponses } from "./responses.js";

const ROUTES = {
  "/v1/chat/completions": openAiChat,
  "/v1/completions": completions,
  "/completion": llamaCompletion,
  "/api/chat": ollamaChat,
  "/v1/messages": anthropicMessages,
  "/v1/responses": openAiResponses,
};
const paths = fc.constantFrom(...(Object.keys(ROUTES) as (keyof typeof ROUTES)[]));

const newReply = () =>
  new WireReply({
    format: THINK_TAGS,
    inThought: false,
    maxTokens: 99,
    topTokens: 2,
    alternatives: 2,
    scanner: undefined,
  });

function replyTo(...choices: unknown[]): WireReply {
  const reply = newReply();
  for (const choice of choices) openAiChat.read({ choices: [choice] }, reply);
  return reply;
}

it("reads the same reply wherever the network cuts the bytes, with either line ending", () => {
  const token = fc.oneof(
    fc.string({ unit: "grapheme", minLength: 1 }),
    fc.constantFrom("\n\n", "data: [DONE]", "\u2028"),
  );
  const sizes = fc.array(fc.integer({ min: 1, max: 50 }), { minLength: 1 });
  const property = fc.property(paths, fc.array(token), sizes, fc.boolean(), (path, tokens, cuts, crlf) => {
    const body = { stream: true, stream_options: { include_usage: true } };
    const made = {
      tokens,
      count: tokens.length + 1,
      hidden: 0,
      promptTokens: 7,
      finish: "end",
      toolCall: undefined,
    } as const;
    const { type, events } = streamOf("generic", {}, { path, body, headers: {}, at: 0 }, made);
    const bytes = Buffer.from(events.join("").replaceAll("\n", crlf ? "\r\n" : "\n"));
    const reply = newReply();
    const framing = framingFor(type, ROUTES[path].framing, (data) =>
      ROUTES[path].read(fieldsOf(parseJson(data)), reply),
    );
    for (let at = 0, turn = 0; at < bytes.length; turn++) {
      const size = cuts[turn % cuts.length] as number;
      framing.feed(bytes.subarray(at, at + size));
      at += size;
    }
    framing.end();
    expect(reply.pieces.map(({ text }) => text)).toEqual(tokens);
    expect(reply).toMatchObject({ finish: expect.any(String), tokens: made.count, counts: { prompt: 7 } });
  });
  holds(property);
});

it("takes events of any shape without throwing, or making a count or a signal that is no number", () => {
  const names = "choices delta message content text logprobs top_logprobs tokens token_logprobs logprob tool_calls";
  const more =
    "function arguments usage completion_tokens prompt_tokens timings predicted_n tokens_predicted eval_count";
  const key = fc.constantFrom(
    ...`${names} ${more} item response done stop type index completion_probabilities`.split(" "),
  );
  const leaf = fc.oneof(
    fc.constantFrom(null, true, "", "a", "message_delta", "response.completed", -1, 0.5, 1e300),
    fc.nat(500),
  );
  const { event } = fc.letrec((tie) => ({
    event: fc.dictionary(key, tie("value"), { maxKeys: 6 }),
    value: fc.oneof({ maxDepth: 4 }, leaf, fc.array(tie("value"), { maxLength: 2 }), tie("event")),
  }));
  const property = fc.property(paths, fc.array(event, { maxLength: 4 }), (path, events) => {
    const reply = newReply();
    for (const one of events) ROUTES[path].read(one, reply);
    expect(Number.isSafeInteger(reply.tokens) && reply.tokens >= 0).toBe(true);
    expect(reply.text).toBe(reply.pieces.map(({ text }) => text).join(""));
    expect(reply.pieces.flatMap(({ signals }) => Object.values(signals)).every(Number.isFinite)).toBe(true);
  });
  holds(property, 200);
});

it("reads content that comes as parts", () => {
  const thought = { type: "thinking", thinking: [{ type: "text", text: "hm" }] };
  const { text } = replyTo({ delta: { content: [thought] } }, { delta: { content: [{ type: "text", text: "so" }] } });
  expect(text).toBe("<think>\nhm\n</think>\n\nso");
});

it("splits a chunk into the tokens that its logprobs list", () => {
  const content = [" ", "4"].map((token) => ({ token, logprob: -1 }));
  expect(replyTo({ delta: { content: " 4" }, logprobs: { content } }).pieces.map(({ text }) => text)).toEqual([
    " ",
    "4",
  ]);
});

it("clamps a floor, sorts the alternatives, and takes an unmeasured zero for no signal", () => {
  const top_logprobs = [-3.4e38, -2, -9999].map((logprob, index) => ({ token: `t${index}`, logprob }));
  const chunk = (entry) => ({ delta: { content: "a" }, logprobs: { content: [{ token: "a", ...entry }] } });
  const [measured, skipped] = replyTo(
    chunk({ logprob: -9999, top_logprobs }),
    chunk({ logprob: 0, top_logprobs: [] }),
  ).pieces;
  expect(measured?.signals).toEqual({ logprob: -100, topConfidence: 51 });
  expect(measured?.extras?.alternatives?.[0]).toEqual({ text: "t1", logprob: -2 });
  expect(skipped?.signals).toEqual({});
});

it("takes a thought that comes in two fields once", () => {
  const { text } = replyTo({ delta: { reasoning: "hm", reasoning_content: "hm" } }, { delta: { content: "so" } });
  expect(text).toBe("<think>\nhm\n</think>\n\nso");
});

it("charges reasoning that only the total shows", () => {
  const reply = newReply();
  openAiChat.read({ usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 115 } }, reply);
  expect(reply.tokens).toBe(105);
});

it("joins interleaved parts of parallel tool calls", () => {
  const part = (index, fields) => ({ delta: { tool_calls: [{ index, function: fields }] } });
  const parts = [part(0, { name: "a", arguments: '{"x"' }), part(1, { name: "b" }), part(0, { arguments: ":1}" })];
  expect(replyTo(...parts).toolCalls).toEqual([
    { name: "a", arguments: '{"x":1}' },
    { name: "b", arguments: "{}" },
  ]);
});
