// A server like vLLM that answers sums at once, and can fail a share of its calls. GET /stats counts them.
// Its events follow vLLM's entrypoints/openai/chat_completion/serving.py: a token each, with the choices in turn.
// node bench/support/upstream.js --port P [--tokens 50] [--faults 0.1] [--retry-after 1] [--seed 1]
import { createServer } from "node:http";
import { parseArgs } from "node:util";
import { randomStream } from "../../dist/support/random.js";
import { MODEL, replyTo, termsOf } from "./sums.js";

const { values: flags } = parseArgs({
  options: {
    port: { type: "string" },
    tokens: { type: "string", default: "50" },
    faults: { type: "string", default: "0" },
    "retry-after": { type: "string", default: "1" },
    seed: { type: "string", default: "1" },
  },
});

const PROMPT_TOKENS = 30;
const random = randomStream(Number(flags.seed));
const stats = { calls: 0, samples: 0, open: 0, faults: {} };
/** How many samples each recent question has had. */
const drawn = new Uint8Array(2 ** 16);
const questionIds = new Uint32Array(drawn.length);

const TOKENS = Number(flags.tokens);
const HEAD = { id: "chatcmpl-84fd71592962667f", object: "chat.completion.chunk", created: 1798700000, model: MODEL };

const event = (fields) => `data: ${JSON.stringify({ ...HEAD, ...fields })}\n\n`;

function usageOf(generated) {
  return { prompt_tokens: PROMPT_TOKENS, total_tokens: PROMPT_TOKENS + generated, completion_tokens: generated };
}

/** Each choice's event for its token number `count`, where 0 is the role. A running count is of that choice alone. */
function eventsAt(count, replies, isCounted) {
  const eventOf = (tokens, index) => {
    const delta = count === 0 ? { role: "assistant", content: "" } : { content: tokens[count - 1] };
    const ending = count === TOKENS ? { finish_reason: "stop", stop_reason: null } : { finish_reason: null };
    const choice = { index, delta, logprobs: null, ...ending, token_ids: null };
    return event({ choices: [choice], usage: isCounted ? usageOf(count) : undefined });
  };
  return replies.map(eventOf).join("");
}

/** All the events before the answers. They are kept, so that the mock leaves the processor to the proxy. */
const beginnings = new Map();

function streamOf(replies, first, { include_usage, continuous_usage_stats } = {}) {
  const isCounted = include_usage && continuous_usage_stats;
  const key = `${first} ${replies.length} ${isCounted}`;
  if (!beginnings.has(key)) {
    const events = Array.from({ length: TOKENS }, (_, count) => eventsAt(count, replies, isCounted));
    beginnings.set(key, Buffer.from(events.join("")));
  }
  const total = include_usage ? event({ choices: [], usage: usageOf(replies.length * TOKENS) }) : "";
  const end = `${eventsAt(TOKENS, replies, isCounted)}${total}data: [DONE]\n\n`;
  return Buffer.concat([beginnings.get(key), Buffer.from(end)]);
}

function completion(request, terms) {
  const question = terms[0] % drawn.length;
  if (questionIds[question] !== terms[0]) drawn[question] = 0;
  questionIds[question] = terms[0];
  const first = drawn[question];
  const replies = Array.from({ length: request.n ?? 1 }, () => replyTo(terms, drawn[question]++, TOKENS));
  stats.samples += replies.length;
  if (request.stream) {
    const body = streamOf(replies, first, request.stream_options);
    return { headers: { "content-type": "text/event-stream" }, body };
  }
  const choices = replies.map((tokens, index) => ({
    index,
    message: { role: "assistant", content: tokens.join(""), refusal: null, tool_calls: [], reasoning: null },
    logprobs: null,
    finish_reason: "stop",
    stop_reason: null,
    token_ids: null,
  }));
  const whole = { ...HEAD, object: "chat.completion", choices, usage: usageOf(replies.length * TOKENS) };
  return { headers: { "content-type": "application/json" }, body: JSON.stringify(whole) };
}

function sendJson(response, status, value, headers) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
}

const refuse = (response, status, message, headers) => sendJson(response, status, { error: { message } }, headers);
const half = (body) => body.slice(0, body.length >> 1);

/** A stall never ends by itself, so a call that the proxy forgets stays in `open`. */
const FAULTS = {
  429: (response) => refuse(response, 429, "Too many requests.", { "retry-after": flags["retry-after"] }),
  500: (response) => refuse(response, 500, "The worker crashed."),
  stall: (response, { headers, body }) => {
    if (random() < 0.5) response.writeHead(200, headers).write(half(body));
  },
  cut: (response, { headers, body }) => {
    response.writeHead(200, headers);
    if (random() < 0.5) response.end(half(body));
    else response.write(half(body), () => response.destroy());
  },
};

function chat(text, response) {
  const terms = termsOf(text);
  if (!terms) return refuse(response, 400, "This server answers only sums.");
  const reply = completion(JSON.parse(text), terms);
  stats.calls++;
  stats.open++;
  response.once("close", () => stats.open--);
  if (random() >= Number(flags.faults)) return response.writeHead(200, reply.headers).end(reply.body);
  const names = Object.keys(FAULTS);
  const fault = names[Math.floor(random() * names.length)];
  stats.faults[fault] = (stats.faults[fault] ?? 0) + 1;
  FAULTS[fault](response, reply);
}

const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  if (request.url === "/stats") return sendJson(response, 200, stats);
  if (request.url === "/v1/models") {
    return sendJson(response, 200, { object: "list", data: [{ id: MODEL, owned_by: "vllm", max_model_len: 32_768 }] });
  }
  if (request.url !== "/v1/chat/completions") return refuse(response, 404, "There is no such route.");
  let text = "";
  request.setEncoding("utf8");
  request.on("data", (chunk) => {
    text += chunk;
  });
  request.on("end", () => chat(text, response));
});
server.listen({ host: "127.0.0.1", port: Number(flags.port), backlog: 4096 });
