/** The routes and streams of each kind of server. */
import type { DialectName } from "../../src/models/remote/options.js";
import { type Script, type Seen, template } from "./loopback.js";

// biome-ignore lint/suspicious/noExplicitAny: a test's server reads requests as loosely as a real one
export type Body = Record<string, any>;

export interface Made {
  tokens: string[];
  count: number;
  hidden: number;
  promptTokens: number;
  finish: "end" | "stop" | "length";
  stop?: string;
  toolCall: Script["toolCall"];
}

/** What a service signs or encrypts a thought with. */
export const SIGNATURE = "c2lnbmVk";

const generate = () => "generate";

export function routesOf(dialect: DialectName, script: Script): Record<string, (body: Body) => unknown> {
  const { models = ["small"], thinks = false, contextTokens = 4096, ollamaVersion = "0.24.0" } = script;
  const owned_by = { "llama.cpp": "llamacpp", vllm: "vllm", sglang: "sglang" }[dialect as string] ?? "someone";
  const max_model_len = dialect === "vllm" || dialect === "sglang" ? contextTokens : undefined;
  const usual = {
    "/v1/models": () => ({
      object: "list",
      data: models.map((id) => ({ id, owned_by, max_model_len, ...script.listed })),
    }),
    "/v1/chat/completions": generate,
  };
  const render = (body: Body) =>
    script.template?.(body) ??
    template(body.messages, thinks ? (body.think ?? body.chat_template_kwargs?.enable_thinking) : undefined);
  const source = script.templateSource ?? (thinks ? "<think></think>" : "plain");
  const tokenising = {
    "/tokenize": (body: Body) => ({
      tokens: [...(body.prompt ?? render(body))].map((character) => character.codePointAt(0)),
    }),
    "/detokenize": ({ tokens }: Body) => ({
      [dialect === "vllm" ? "prompt" : "text"]: String.fromCodePoint(...tokens),
    }),
    "/v1/completions": generate,
  };
  const own: Partial<Record<DialectName, Body>> = {
    vllm: { ...tokenising, "/pooling": (body: Body) => ({ echo: body }) },
    sglang: { ...tokenising, "/abort_request": () => ({}) },
    "llama.cpp": {
      "/props": () => ({
        default_generation_settings: { n_ctx: contextTokens },
        total_slots: 4,
        chat_template: source,
      }),
      "/apply-template": (body: Body) => ({ prompt: render(body) }),
      "/completion": generate,
    },
    ollama: {
      "/api/version": () => ({ version: ollamaVersion }),
      "/api/show": ({ model }: Body) =>
        models.includes(model) && { parameters: 'stop   "<user>"', capabilities: thinks ? ["thinking"] : [] },
      "/api/ps": () => ({ models: models.map((name) => ({ name, context_length: contextTokens })) }),
      "/api/chat": (body: Body) =>
        body._debug_render_only ? { _debug_info: { rendered_template: render(body) } } : "generate",
      "/api/generate": generate,
    },
    "lm-studio": { "/api/v0/models": () => ({ data: models.map((id) => ({ id, compatibility_type: "gguf" })) }) },
    anthropic: { "/v1/messages": generate, "/v1/models/alias": () => ({ id: models[0], ...script.listed }) },
    openai: { "/v1/responses": generate },
    azure: { "/v1/responses": generate, "/deployments/small/chat/completions": generate, "/responses": generate },
    deepseek: { "/beta/chat/completions": generate },
  };
  return { ...usual, ...own[dialect] };
}

const sse = (event: Body): string => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
const line = (event: Body): string => `${JSON.stringify(event)}\n`;

/** A chat route takes the tags out, and files the thought apart. */
function partsOf({ tokens }: Made, isRaw: boolean): { text: string; isThought: boolean }[] {
  const close = isRaw ? -1 : tokens.indexOf("</think>");
  const thoughtEnd = close >= 0 ? close : !isRaw && tokens[0] === "<think>" ? tokens.length : -1;
  const parts = tokens.map((text, index) => ({ text, isThought: index < thoughtEnd }));
  return isRaw ? parts : parts.filter(({ text }) => !/^<\/?think>$/.test(text));
}

/** The nth likeliest token has the logprob -n. */
function entryOf(token: string, count: number): Body {
  const top = Array.from({ length: count }, (_, rank) => ({ token: rank ? `t${rank}` : token, logprob: -1 - rank }));
  return { token, logprob: -1, bytes: null, top_logprobs: top };
}

function openAiEvents(dialect: DialectName, script: Script, { path, body }: Seen, made: Made): string[] {
  const isRaw = path === "/v1/completions";
  const isRunning = body.stream_options?.continuous_usage_stats;
  const givesNone = dialect === "lm-studio" || script.ignores?.includes("logprobs");
  const count = givesNone ? undefined : isRaw ? body.logprobs : body.logprobs && body.top_logprobs;
  const field = ["vllm", "openrouter", "lm-studio", "groq"].includes(dialect) ? "reasoning" : "reasoning_content";
  const usageAt = (completion_tokens: number): Body => ({
    ...{ prompt_tokens: made.promptTokens, completion_tokens, total_tokens: made.promptTokens + completion_tokens },
    ...(dialect === "deepseek" ? { prompt_cache_hit_tokens: 2 } : { prompt_tokens_details: { cached_tokens: 2 } }),
    // Gemini counts its thought only in the total.
    ...(dialect === "gemini"
      ? { completion_tokens: completion_tokens - made.hidden }
      : { completion_tokens_details: { reasoning_tokens: made.hidden } }),
  });
  const logprobsOf = (text: string): Body => {
    const entry = entryOf(text, count);
    if (!isRaw) return { content: [entry] };
    const top = Object.fromEntries(entry.top_logprobs.map(({ token, logprob }: Body) => [token, logprob]));
    return { tokens: [text], token_logprobs: [-1], top_logprobs: [top] };
  };
  const chunks: Body[] = partsOf(made, isRaw).map(({ text, isThought }, index) => ({
    choices: [
      {
        ...(isRaw ? { text } : { delta: { [isThought ? field : "content"]: text } }),
        logprobs: count ? logprobsOf(text) : null,
      },
    ],
    usage: isRunning ? usageAt(index + 1) : null,
  }));
  if (made.toolCall) {
    const { name, arguments: written } = made.toolCall;
    const parts = [{ name, arguments: "" }, { arguments: written.slice(0, 3) }, { arguments: written.slice(3) }];
    const calls = parts.map((part, index) => ({ index: 0, id: index ? undefined : "call_a", function: part }));
    if (dialect === "gemini") Object.assign(calls[0], { extra_content: { google: { thought_signature: SIGNATURE } } });
    chunks.push(...calls.map((call) => ({ choices: [{ delta: { tool_calls: [call] } }] })));
  }
  const finish_reason = made.finish === "length" ? "length" : made.toolCall ? "tool_calls" : "stop";
  const named = { vllm: { stop_reason: made.stop ?? null }, sglang: { matched_stop: made.stop ?? 2 } }[
    dialect as string
  ];
  if (body.stream !== true || script.ignores?.includes("stream")) {
    const message = { role: "assistant", content: made.tokens.join("") };
    return [JSON.stringify({ choices: [{ message, finish_reason }], usage: usageAt(made.count) }, null, 2)];
  }
  const counts = body.stream_options?.include_usage && !script.ignores?.includes("usage");
  return [
    `: working\n\n${sse({ choices: [{ delta: { role: "assistant", content: null } }] })}`,
    ...chunks.map(sse),
    sse({ choices: [{ delta: {}, finish_reason, ...named }], usage: isRunning ? usageAt(made.count) : undefined }),
    `${counts ? sse({ choices: [], usage: usageAt(made.count) }) : ""}data: [DONE]\n\n`,
  ];
}

function llamaEvents({ body }: Seen, made: Made): string[] {
  const counts = (tokens_predicted: number) => ({ tokens_predicted, tokens_evaluated: made.promptTokens });
  const scored = (text: string) => body.n_probs && [entryOf(text, body.n_probs)];
  const stop_type = { end: "eos", stop: "word", length: "limit" }[made.finish];
  return [
    ...made.tokens.map((content, at) => ({ content, completion_probabilities: scored(content), ...counts(at + 1) })),
    { content: "", stop: true, stop_type, stopping_word: made.stop ?? "", ...counts(made.count) },
  ].map(sse);
}

function ollamaEvents({ body }: Seen, made: Made): string[] {
  const chunks: Body[] = partsOf(made, body.raw).map(({ text, isThought }) => ({
    ...(body.raw ? { response: text } : { message: { content: "", [isThought ? "thinking" : "content"]: text } }),
    logprobs: body.logprobs && [entryOf(text, body.top_logprobs)],
  }));
  const called = made.toolCall && { ...made.toolCall, arguments: JSON.parse(made.toolCall.arguments) };
  if (called) chunks.push({ message: { tool_calls: [{ id: "call_a", function: called }] } });
  const done_reason = made.finish === "length" ? "length" : "stop";
  return [...chunks, { done: true, done_reason, prompt_eval_count: made.promptTokens, eval_count: made.count }].map(
    line,
  );
}

function anthropicEvents(made: Made): string[] {
  const usage = { input_tokens: made.promptTokens - 2, cache_read_input_tokens: 2, output_tokens: 1 };
  const delta = (index: number, part: Body): Body => ({ type: "content_block_delta", index, delta: part });
  const { toolCall: call } = made;
  const parts = partsOf(made, false);
  const thoughts = parts.filter(({ isThought }) => isThought);
  const thought = [
    { type: "content_block_start", index: 0, content_block: { type: "thinking", thinking: "", signature: "" } },
    ...thoughts.map(({ text }) => delta(0, { type: "thinking_delta", thinking: text })),
    delta(0, { type: "signature_delta", signature: SIGNATURE }),
  ];
  const block = { type: "tool_use", id: "call_a", name: call?.name, input: {} };
  const stop_reason = call ? "tool_use" : { end: "end_turn", stop: "stop_sequence", length: "max_tokens" }[made.finish];
  return [
    { type: "message_start", message: { usage } },
    ...(thoughts.length > 0 ? thought : []),
    ...parts.filter(({ isThought }) => !isThought).map(({ text }) => delta(0, { type: "text_delta", text })),
    { type: "ping" },
    ...(call ? [{ type: "content_block_start", index: 1, content_block: block }] : []),
    ...(call ? [delta(1, { type: "input_json_delta", partial_json: call.arguments })] : []),
    { type: "message_delta", delta: { stop_reason, stop_sequence: made.stop }, usage: { output_tokens: made.count } },
    { type: "message_stop" },
  ].map(sse);
}

/** As openai `src/resources/responses/responses.ts` has them. */
function responsesEvents({ body }: Seen, made: Made): string[] {
  const item = (output_index: number, begun: Body, done: Body, ...between: Body[]): Body[] => [
    { type: "response.output_item.added", output_index, item: begun },
    ...between.map((event) => ({ ...event, output_index })),
    { type: "response.output_item.done", output_index, item: { ...begun, ...done } },
  ];
  const encrypted_content = body.include?.includes("reasoning.encrypted_content") ? SIGNATURE : null;
  const count = body.include?.includes("message.output_text.logprobs") && body.top_logprobs;
  const texts = made.tokens.map((delta) => ({
    ...{ type: "response.output_text.delta", delta },
    logprobs: count ? [entryOf(delta, count)] : [],
  }));
  const { name, arguments: written = "" } = made.toolCall ?? {};
  const call = { type: "function_call", id: "fc_a", call_id: "call_a", name, arguments: "" };
  const parts = [written.slice(0, 3), written.slice(3)].map((delta) => ({
    type: "response.function_call_arguments.delta",
    delta,
  }));
  const usage = {
    ...{ input_tokens: made.promptTokens, input_tokens_details: { cached_tokens: 2, cache_write_tokens: 0 } },
    ...{ output_tokens: made.count, output_tokens_details: { reasoning_tokens: made.hidden } },
  };
  const status = made.finish === "length" ? "incomplete" : "completed";
  const incomplete_details = made.finish === "length" ? { reason: "max_output_tokens" } : null;
  return [
    { type: "response.created", response: { status: "in_progress", error: null, usage: null } },
    ...(made.hidden ? item(0, { type: "reasoning", id: "rs_a", summary: [] }, { encrypted_content }) : []),
    ...item(1, { type: "message", id: "msg_a", role: "assistant", content: [] }, {}, ...texts),
    ...(made.toolCall ? item(2, call, { arguments: written }, ...parts) : []),
    { type: `response.${status}`, response: { status, error: null, incomplete_details, usage } },
  ].map(sse);
}

/**
 * The choices of one request with `n`, taking turns. llama.cpp gives each one's usage after its end, as the real server
 * does. The others give one total, as vllm `entrypoints/openai/chat_completion/serving.py` does.
 */
export function interleaved(dialect: DialectName, streams: string[][]): string[] {
  const turns = streams.flatMap((events, index) =>
    events.flatMap((text, turn) =>
      [...text.matchAll(/^data: (\{.*)$/gm)].map(([, data]) => {
        const event = JSON.parse(data);
        Object.assign(event.choices?.[0] ?? (event.choices ? {} : event), { index });
        return { event, turn: event.choices?.length === 0 ? turn - 1 : turn };
      }),
    ),
  );
  const events = turns.sort((a, b) => a.turn - b.turn).map(({ event }) => event);
  const counts = events.filter(({ choices }) => choices?.length === 0);
  const done = events[0].choices ? ["data: [DONE]\n\n"] : [];
  if (dialect === "llama.cpp")
    return [...events.map((one) => sse(counts.includes(one) ? { ...one, timings: {} } : one)), ...done];
  const total = (count: (usage: Body) => number) => counts.reduce((sum, { usage }) => sum + count(usage), 0);
  const completion_tokens = total((usage) => usage.completion_tokens);
  const usage = counts[0] && {
    ...{ ...counts[0].usage, completion_tokens, total_tokens: counts[0].usage.prompt_tokens + completion_tokens },
    completion_tokens_details: { reasoning_tokens: total((one) => one.completion_tokens_details.reasoning_tokens) },
  };
  return [...events.filter((event) => !counts.includes(event)).map(sse), sse({ choices: [], usage }), ...done];
}

/** `error` is how this server would report one in the middle of the stream. */
export function streamOf(dialect: DialectName, script: Script, seen: Seen, made: Made) {
  if (seen.path.startsWith("/api/")) {
    return { type: "application/x-ndjson", events: ollamaEvents(seen, made), error: line({ error: "It fell over" }) };
  }
  if (seen.path.endsWith("/responses")) {
    const error = sse({ type: "error", code: "server_error", message: "It fell over" });
    return { type: "text/event-stream", events: responsesEvents(seen, made), error };
  }
  const isWhole = seen.body.stream !== true || script.ignores?.includes("stream");
  const own = { "/completion": () => llamaEvents(seen, made), "/v1/messages": () => anthropicEvents(made) }[seen.path];
  return {
    type: isWhole ? "application/json" : "text/event-stream",
    events: own?.() ?? openAiEvents(dialect, script, seen, made),
    error: sse({ error: { code: 503, message: "It fell over" } }),
  };
}
