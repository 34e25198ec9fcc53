// A server that bills prompts by OpenAI's and Anthropic's published rules, in plain prompt tokens. A word is a token.
// For both, a prompt under 1,024 tokens is not cached, a read costs 0.1 and a write 1.25, and an entry exists only once
// the reply of the request that wrote it has begun.
// - OpenAI, from GPT-5.6: every prompt is written unasked, in steps of 128 tokens, and one request with `n` is billed one
//   prompt. See `n`, `prompt_cache_options` and `cache_write_tokens` in the openai package.
// - Anthropic: only a request with `cache_control` writes or reads. See that field in @anthropic-ai/sdk.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export const RATES = { cached: 0.1, cacheWrite: 1.25 };
const MIN_CACHED_TOKENS = 1024;
/** Long enough for requests that leave together to arrive before any is answered. */
const READING_MS = 50;
const REPLY = "The answer is 42.";

const sse = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");

function openAiReply({ n = 1 }, { tokens, read, written }) {
  const choices = Array.from({ length: n }, (_, index) => ({
    index,
    delta: { content: REPLY },
    finish_reason: "stop",
  }));
  const prompt_tokens_details = { cached_tokens: read, cache_write_tokens: written };
  const usage = { prompt_tokens: tokens, prompt_tokens_details, completion_tokens: 5 * n };
  return `${sse([...choices.map((choice) => ({ choices: [choice] })), { choices: [], usage }])}data: [DONE]\n\n`;
}

function anthropicReply(_, { tokens, read, written }) {
  const usage = {
    input_tokens: tokens - read - written,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: written,
  };
  return sse([
    { type: "message_start", message: { usage } },
    { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: REPLY } },
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 5 } },
    { type: "message_stop" },
  ]);
}

/** `bill.prompts` is what it has billed, over the size of one prompt. Without `takesN` it refuses that field. */
export async function startBillingUpstream({ takesN = true } = {}) {
  const cache = new Set();
  const bill = { prompts: 0, tokens: 0, requests: 0 };
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end("{}");
    const body = await json(request);
    if (body.n > 1 && !takesN)
      return response.writeHead(400).end('{"error":{"message":"Unsupported parameter: \'n\'"}}');
    const isAnthropic = request.url.endsWith("/messages");
    const prompt = JSON.stringify([body.system, body.messages]);
    const tokens = prompt.split(" ").length;
    const whole = isAnthropic ? (body.cache_control ? tokens : 0) : tokens - (tokens % 128);
    const cached = tokens < MIN_CACHED_TOKENS ? 0 : whole;
    const [read, written] = cache.has(prompt) ? [cached, 0] : [0, cached];
    const billed = tokens - cached + RATES.cached * read + RATES.cacheWrite * written;
    bill.tokens += billed;
    bill.prompts += billed / tokens;
    bill.requests++;
    await sleep(READING_MS);
    if (written > 0) cache.add(prompt);
    const reply = isAnthropic ? anthropicReply : openAiReply;
    return response.writeHead(200, { "content-type": "text/event-stream" }).end(reply(body, { tokens, read, written }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const options = { baseUrl: `http://127.0.0.1:${server.address().port}/v1`, model: "billed", apiKey: "" };
  return { options, bill, stop: () => server.close().closeAllConnections() };
}

export const promptOf = (words) => `${"the ".repeat(words)}What is 6 times 7?`;
