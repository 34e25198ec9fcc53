// Clients that each ask one question after another, and check every reply.
import { randomBytes } from "node:crypto";
import { Agent, request } from "node:http";
import { answerIn, questionFor } from "./sums.js";

/** A reply that takes longer than this counts as one that never came. */
const PATIENCE_MS = 180_000;

/** LiteLLM starts only with a key, so every client sends one. */
export const KEY = `sk-${randomBytes(32).toString("hex")}`;

let asked = 0;

function post(url, agent, value) {
  const body = JSON.stringify(value);
  const headers = {
    authorization: `Bearer ${KEY}`,
    "content-type": "application/json",
    "content-length": Buffer.byteLength(body),
  };
  return new Promise((resolve, reject) => {
    const call = request(url, { method: "POST", agent, headers, timeout: PATIENCE_MS }, (response) => {
      let text = "";
      let firstTokenAt;
      response.setEncoding("utf8").on("data", (chunk) => {
        text += chunk;
        if (firstTokenAt === undefined && /"content":"[^"]/.test(text)) firstTokenAt = performance.now();
      });
      response.on("error", reject).on("end", () => resolve({ status: response.statusCode, text, firstTokenAt }));
    });
    call.on("timeout", () => call.destroy(new Error("no reply")));
    call.on("error", reject).end(body);
  });
}

function readStream(text) {
  const events = [...text.matchAll(/^data: (.*)$/gm)].map(([, data]) => data);
  const chunks = events.filter((data) => data !== "[DONE]").map((data) => JSON.parse(data));
  const failure = chunks.find((chunk) => chunk.error);
  if (failure) return failure;
  const choices = chunks.flatMap((chunk) => chunk.choices);
  if (events.at(-1) !== "[DONE]" || !choices.at(-1)?.finish_reason) throw new Error("the stream has no ending");
  return { content: choices.map(({ delta }) => delta.content ?? "").join("") };
}

function readWhole(text) {
  const { error, choices } = JSON.parse(text);
  return error ? { error } : { content: choices[0].message.content };
}

/** An `error` is one in OpenAI's shape, with a failing status or as an event. Any other failure is `broken`. */
async function ask(url, agent, fields, isVote) {
  const { text: content, answer, firstSample } = questionFor(++asked);
  try {
    const { status, text, firstTokenAt } = await post(url, agent, { ...fields, messages: [{ role: "user", content }] });
    const streamed = fields.stream && status === 200;
    const reply = streamed ? readStream(text) : readWhole(text);
    if (reply.error) {
      const { message, type } = reply.error;
      const isProper = typeof message === "string" && typeof type === "string" && (streamed || status >= 400);
      return { kind: isProper ? "error" : "broken", detail: `${status} ${JSON.stringify(reply.error)}` };
    }
    if (status === 200 && answerIn(reply.content) === (isVote ? answer : firstSample))
      return { kind: "right", firstTokenAt };
    return { kind: "wrong", detail: `${content} ${reply.content}` };
  } catch (error) {
    return { kind: "broken", detail: error.message };
  }
}

/**
 * Runs for some `seconds` or `requests`, and waits for those under way. `fieldsFor` gives a client's request, the
 * messages aside. Without `isVote`, the right reply is the first sample.
 */
export async function load(origin, { clients, seconds = Infinity, requests = Infinity, fieldsFor, isVote = true }) {
  const agent = new Agent({ keepAlive: true });
  const outcomes = { right: 0, wrong: 0, error: 0, broken: 0 };
  const examples = {};
  const latencies = [];
  const firstTokenWaits = [];
  const started = performance.now();
  let begun = 0;
  const client = async (_, index) => {
    while (performance.now() - started < 1000 * seconds && begun++ < requests) {
      const sent = performance.now();
      const { kind, detail, firstTokenAt } = await ask(
        `${origin}/v1/chat/completions`,
        agent,
        fieldsFor(index),
        isVote,
      );
      firstTokenWaits.push(firstTokenAt - sent);
      latencies.push(performance.now() - sent);
      outcomes[kind]++;
      if (detail) examples[kind] ??= detail;
    }
  };
  await Promise.all(Array.from({ length: clients }, client));
  agent.destroy();
  return {
    requests: latencies.length,
    outcomes,
    examples,
    latencies,
    firstTokenWaits,
    seconds: (performance.now() - started) / 1000,
  };
}
