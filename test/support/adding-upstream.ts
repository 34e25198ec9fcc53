import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";

export const ADDING_MODEL = "adder";
/** It thinks, says a word before a call, and wants its thought and the call's signature back in the next turn. */
export const SIGNING_MODEL = "signer";
export const THOUGHT = "Two numbers, so I add.";
export const EMBEDDING = [0.5, -0.25];
const SIGNATURE = { google: { thought_signature: "c2lnbmVk" } };
export const TOKENS = { prompt: 11, reply: 7 };

/** It adds 6 and 7 in words, as JSON or by a tool. Of every three replies the first is wrong, so only a vote is right. */
function replyTo({ messages, tools, response_format: format }, index) {
  const isWrong = index % 3 === 0;
  const last = messages.at(-1);
  if (last.role === "tool") {
    const isAnswered = messages.at(-2).tool_calls?.some(({ id }) => id === last.tool_call_id);
    return { content: isAnswered && !isWrong ? `The tool says ${JSON.parse(last.content).sum}.` : "I am lost." };
  }
  if (tools) {
    const text = ['{"a":6,"b":8}', '{"a":6,"b":7}', '{ "b": 7, "a": 6 }'][index % 3];
    return { tool_calls: [{ id: `call_${index}`, type: "function", function: { name: "add", arguments: text } }] };
  }
  const sum = isWrong ? 14 : 13;
  return { content: format ? `{"sum": ${sum}}` : `The answer is: ${sum}` };
}

function signed({ content = "I will add them.", tool_calls }) {
  const calls = tool_calls?.map((call) => ({ ...call, extra_content: SIGNATURE }));
  return { reasoning_content: THOUGHT, content, tool_calls: calls };
}

const lacksSignature = ({ tool_calls: [call] = [], reasoning_content: thought, content }) =>
  call && !(isDeepStrictEqual(call.extra_content, SIGNATURE) && thought === THOUGHT && content === "I will add them.");

function deltasOf({ reasoning_content, content = "", tool_calls: [call] = [] }) {
  const words = (content.match(/\s*\S+/g) ?? []).map((word) => ({ content: word }));
  const written = reasoning_content ? [{ reasoning_content }, ...words] : words;
  if (!call) return written;
  const { name, arguments: text } = call.function;
  const pieces = [text.slice(0, 5), text.slice(5)].map((piece) => ({ function: { arguments: piece } }));
  const parts = [{ ...call, function: { name, arguments: "" } }, ...pieces];
  return [...written, ...parts.map((part) => ({ tool_calls: [{ index: 0, ...part }] }))];
}

function send(response, status, value) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
}

function answer(request, index, response) {
  const isSigning = request.model === SIGNING_MODEL;
  if (isSigning && request.messages.some(lacksSignature))
    return send(response, 400, { error: { message: "A call came back without its thought or its signature." } });
  const message = isSigning ? signed(replyTo(request, index)) : replyTo(request, index);
  const finish = message.tool_calls ? "tool_calls" : "stop";
  const head = { id: `chatcmpl-${index}`, created: 1, model: ADDING_MODEL };
  const { prompt, reply } = TOKENS;
  const usage = { prompt_tokens: prompt, completion_tokens: reply, total_tokens: prompt + reply };
  if (!request.stream) {
    const choice = { index: 0, message: { role: "assistant", content: null, ...message }, finish_reason: finish };
    return send(response, 200, { ...head, object: "chat.completion", choices: [choice], usage });
  }
  const chunks = [
    ...[{ role: "assistant" }, ...deltasOf(message)].map((delta) => ({
      choices: [{ index: 0, delta, finish_reason: null }],
    })),
    { choices: [{ index: 0, delta: {}, finish_reason: finish }] },
    ...(request.stream_options?.include_usage ? [{ choices: [], usage }] : []),
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const chunk of chunks) {
    response.write(`data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...chunk })}\n\n`);
  }
  response.end("data: [DONE]\n\n");
}

function embed({ input, model, encoding_format: format }, response) {
  const embedding =
    format === "base64" ? Buffer.from(Float32Array.from(EMBEDDING).buffer).toString("base64") : EMBEDDING;
  const data = [input].flat().map((_, index) => ({ object: "embedding", index, embedding }));
  send(response, 200, { object: "list", data, model, usage: { prompt_tokens: 2, total_tokens: 2 } });
}

/** An OpenAI-compatible server on loopback. It refuses a question that holds the word "refuse". */
export async function startAddingUpstream() {
  const requests = [];
  const server = createServer(async (request, response) => {
    if (request.url === "/v1/models") {
      const model = { id: ADDING_MODEL, object: "model", created: 1, owned_by: "tests" };
      return send(response, 200, { object: "list", data: [model] });
    }
    if (request.url === "/v1/embeddings") return embed(await json(request), response);
    if (request.url !== "/v1/chat/completions") return send(response, 404, { error: { message: "No such route." } });
    const body = await json(request);
    if (JSON.stringify(body.messages).includes("refuse")) {
      return send(response, 400, { error: { message: "Not that one.", type: "invalid_request_error" } });
    }
    answer(body, requests.push(body) - 1, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  return { url: `http://127.0.0.1:${server.address().port}/v1`, requests, close };
}
