import type { Dialect } from "./dialect.js";
import { mergedFields } from "./fields.js";
import type { DialectName } from "./options.js";

const generic: Dialect = {
  protocol: "openai",
  lengthField: "max_tokens",
  sampling: ["temperature", "top_p", "top_k", "min_p", "seed"],
  topLogprobs: 20,
  thinkingLogprobs: true,
  mostStops: 4,
  // A server that is not known may ignore `n`, or give every choice the same seed.
  mostChoices: 1,
  cache: false,
  namesStop: false,
  render: "none",
  rawTokens: false,
  json: "schema",
  turnFields: {},
  callFields: {},
  prefill: false,
  thinks: "auto",
  hidesThought: false,
  thinkingOn: {},
  thinkingOff: { reasoning_effort: "none" },
  effortField: "reasoning_effort",
  abortPath: null,
  keyHeader: "authorization",
  headers: {},
  body: { stream_options: { include_usage: true } },
};

const selfHosted: Dialect = {
  ...generic,
  mostStops: 64,
  thinkingOn: { chat_template_kwargs: { enable_thinking: true, thinking: true } },
  thinkingOff: { chat_template_kwargs: { enable_thinking: false, thinking: false } },
};

// A `body` turns off each filter that the server would otherwise apply unasked.
const vllm: Dialect = {
  ...selfHosted,
  mostStops: 4,
  mostChoices: 64,
  namesStop: true,
  render: "tokenize",
  prefill: { body: { continue_final_message: true, add_generation_prompt: false } },
  body: { top_p: 1, top_k: -1, min_p: 0, stream_options: { include_usage: true, continuous_usage_stats: true } },
};

const openai: Dialect = {
  ...generic,
  lengthField: "max_completion_tokens",
  sampling: ["temperature", "top_p", "seed"],
  thinkingLogprobs: false,
  mostChoices: 64,
  cache: { keyField: "prompt_cache_key" },
  json: "strict",
  hidesThought: true,
};

export const DIALECTS: Record<DialectName, Dialect> = {
  vllm,
  sglang: {
    ...vllm,
    topLogprobs: 1000,
    mostStops: 32,
    mostChoices: 1,
    // Its completions route would put a second start-of-text token before a text.
    rawTokens: true,
    prefill: { body: { continue_final_message: true, separate_reasoning: false } },
    abortPath: "/abort_request",
  },
  "llama.cpp": {
    ...selfHosted,
    topLogprobs: 1000,
    mostChoices: 64,
    render: "apply-template",
    prefill: {},
    body: { top_p: 1, top_k: 0, min_p: 0, timings_per_token: true, ...generic.body },
  },
  // Its OpenAI route cuts a long prompt without a word, and has no field to forbid that.
  ollama: {
    ...selfHosted,
    protocol: "ollama",
    lengthField: "num_predict",
    render: "debug-render",
    prefill: { thoughtField: "thinking" },
    thinkingOn: { think: true },
    thinkingOff: { think: false },
    effortField: "think",
    body: { truncate: false, shift: false, options: { top_p: 1, top_k: 0, min_p: 0, repeat_penalty: 1 } },
  },
  "lm-studio": {
    ...generic,
    sampling: ["temperature", "top_p", "top_k", "seed"],
    topLogprobs: 0,
    json: "schema-only",
    body: { top_p: 1, ...generic.body },
  },
  openai,
  azure: { ...openai, keyHeader: "api-key" },
  gemini: {
    ...generic,
    sampling: ["temperature", "top_p"],
    topLogprobs: 0,
    cache: {},
    // What Google says to send for a call whose signature was lost, or that another model made.
    callFields: { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } },
    thinks: true,
    hidesThought: true,
  },
  groq: {
    ...generic,
    lengthField: "max_completion_tokens",
    sampling: ["temperature", "top_p", "seed"],
    topLogprobs: 0,
    cache: {},
  },
  anthropic: {
    ...generic,
    protocol: "anthropic",
    sampling: ["temperature", "top_p", "top_k"],
    topLogprobs: 0,
    mostStops: 64,
    namesStop: true,
    cache: { body: { cache_control: { type: "ephemeral" } } },
    json: "closed",
    thinks: true,
    hidesThought: true,
    thinkingOn: { thinking: { type: "adaptive" } },
    thinkingOff: { thinking: { type: "disabled" } },
    effortField: "output_config.effort",
    keyHeader: "x-api-key",
    headers: { "anthropic-version": "2023-06-01" },
    body: {},
  },
  deepseek: {
    ...generic,
    sampling: ["temperature", "top_p"],
    mostStops: 16,
    cache: {},
    json: "object",
    turnFields: { reasoning_content: "" },
    prefill: { path: "/beta/chat/completions", message: { prefix: true }, thoughtField: "reasoning_content" },
    thinks: true,
    thinkingOn: { thinking: { type: "enabled" } },
    thinkingOff: { thinking: { type: "disabled" } },
  },
  openrouter: {
    ...generic,
    cache: { body: { cache_control: { type: "ephemeral" } }, keyField: "session_id" },
    hidesThought: true,
    thinkingOn: { reasoning: { enabled: true } },
    thinkingOff: { reasoning: { effort: "none" } },
    effortField: "reasoning.effort",
  },
  generic,
};

/** `body` and `headers` add to the dialect's own; any other setting replaces it. */
export function dialectOf(name: DialectName, changes: Partial<Dialect>): Dialect {
  const base = DIALECTS[name];
  const headers = { ...base.headers, ...changes.headers };
  return { ...base, ...changes, headers, body: mergedFields(base.body, changes.body) };
}
