// An OpenAI-compatible server that answers sums at once, and can fail a share of its calls. GET /stats counts them.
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

const HEAD = `"id":"chatcmpl-mock","created":1,"model":"${MODEL}"`;
const event = (fields) => `data: {${HEAD},"object":"chat.completion.chunk",${fields}}\n\n`;
const delta = (index, fields, finish = "null") =>
  event(`"choices":[{"index":${index},"delta":{${fields}},"finish_reason":${finish}}]`);

/** Kept, so that the mock leaves the processor to the proxy. */
const wordEvents = new Map();

function tokenEvent(index, text) {
  const known = index === 0 && wordEvents.get(text);
  if (known) return known;
  const made = delta(index, `"content":${JSON.stringify(text)}`);
  if (index === 0 && !/\d/.test(text)) wordEvents.set(text, made);
  return made;
}

function completion(request, terms) {
  const replies = Array.from({ length: request.n ?? 1 }, () =>
    replyTo(terms, drawn[terms[0] % drawn.length]++, Number(flags.tokens)),
  );
  const generated = replies.length * Number(flags.tokens);
  const usage = `"usage":{"prompt_tokens":${PROMPT_TOKENS},"completion_tokens":${generated},"total_tokens":${PROMPT_TOKENS + generated}}`;
  stats.samples += replies.length;
  if (!request.stream) {
    const choices = replies.map((tokens, index) => ({
      index,
      message: { role: "assistant", content: tokens.join("") },
      finish_reason: "stop",
    }));
    const body = `{${HEAD},"object":"chat.completion","choices":${JSON.stringify(choices)},${usage}}`;
    return { headers: { "content-type": "application/json" }, body };
  }
  let body = "";
  for (const [index, tokens] of replies.entries()) {
    body += delta(index, '"role":"assistant","content":""');
    for (const text of tokens) body += tokenEvent(index, text);
    body += delta(index, "", '"stop"');
  }
  if (request.stream_options?.include_usage) body += event(`"choices":[],${usage}`);
  return { headers: { "content-type": "text/event-stream" }, body: `${body}data: [DONE]\n\n` };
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
  if (request.url === "/v1/models") return sendJson(response, 200, { object: "list", data: [{ id: MODEL }] });
  if (request.url !== "/v1/chat/completions") return refuse(response, 404, "There is no such route.");
  let text = "";
  request.setEncoding("utf8");
  request.on("data", (chunk) => {
    text += chunk;
  });
  request.on("end", () => chat(text, response));
});
server.listen({ host: "127.0.0.1", port: Number(flags.port), backlog: 4096 });
