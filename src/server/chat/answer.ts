/** `/v1/chat/completions`: reads OpenAI's format into a request of ours, and writes the result back in that format. */

import type { OptionRow, OptionTable, Spell } from "../../options/row.js";
import { REASONING_EFFORTS } from "../../runtime/prompt.js";
import { quote } from "../../support/suggest.js";
import { asApiError } from "../api-error.js";
import { planRequest, REQUEST_ROWS, type ServeRequest } from "../plan-request.js";
import { type RoutedCall, runPlans } from "../run-plans.js";
import type { TargetNames } from "../target.js";
import type { ChatCall } from "./call.js";
import { ChunkStream } from "./chunk-stream.js";
import { completion, envelopeFor } from "./completion.js";
import { messagesOf, replySettingsOf } from "./conversation.js";
import { type ChatRequest, readRequest } from "./fields.js";
import { checkMedia, checkOtherFields, ignoredFields } from "./other-fields.js";
import { passThrough } from "./pass-through.js";

const MAX_NAMED = 10;
/** OpenAI takes a `top_p` of 0, for the likeliest token alone. The library and most servers need one above it. */
const MIN_TOP_P = 1e-6;
const PENALTIES = ["presence_penalty", "frequency_penalty"];

/** The fields of those parts of a request that are no option. */
const FIELDS: Record<string, string> = {
  responseFormat: "response_format",
  verifier: "thinkfold.verifier",
  events: "thinkfold.events",
};

/** An option's field in this request. `source` is where the strategy was named. */
function spellingOf(request: ChatRequest, source = "strategy"): Spell {
  return (option) => {
    if (option === "strategy" && source !== option) return source;
    if (option === "strategy")
      return request.strategy === undefined && request.thinkfold.strategy !== undefined ? "thinkfold.strategy" : option;
    if (option === "maxTokens" && request.max_completion_tokens !== undefined) return "max_completion_tokens";
    const row: OptionRow | undefined = (REQUEST_ROWS as OptionTable)[option];
    return row?.wire ?? FIELDS[option] ?? option.replace(/\.parameters$/, ".function.parameters");
  };
}

function optionsOf(request: ChatRequest): ServeRequest["options"] {
  const { seed, top_p, top_k, reasoning_effort: effort, thinkfold } = request;
  const options: Record<string, unknown> = {};
  for (const [name, { wire }] of Object.entries(REQUEST_ROWS)) {
    const [outer = "", inner] = wire.split(".");
    options[name] =
      inner === undefined ? (request[outer as keyof ChatRequest] ?? request.others[outer]) : thinkfold[inner];
  }
  return {
    ...options,
    maxTokens: request.max_completion_tokens ?? request.max_tokens,
    topP: top_p === 0 ? MIN_TOP_P : top_p,
    // To the servers that clients are written for, -1 means no top-k and a random seed.
    topK: top_k === -1 ? 0 : top_k,
    seed: seed === undefined || seed === -1 ? undefined : Math.abs(seed) % Number.MAX_SAFE_INTEGER,
    reasoningEffort: REASONING_EFFORTS.find((known) => known === effort),
    thinking: (options.thinking as boolean | undefined) ?? (effort === "none" ? false : undefined),
  };
}

/** The fields that thinkfold does not act on. An upstream is sent them, and may. */
function leftOver({ others, reasoning_effort: effort }: ChatRequest): Record<string, unknown> {
  const isRead = effort === undefined || effort === "none" || REASONING_EFFORTS.some((known) => known === effort);
  // Clients send these zeros unasked, and an API that has no penalties refuses them.
  const meant = Object.entries(others).filter(([name, value]) => value !== 0 || !PENALTIES.includes(name));
  return { ...Object.fromEntries(meant), ...(isRead ? {} : { reasoning_effort: effort }) };
}

/** What the request asked for and will not get. */
function warningsFor(
  { logprobs, top_logprobs }: ChatRequest,
  { reply, options }: ServeRequest,
  ignored: readonly string[],
): string[] {
  return [
    ignored.length > 0 && `An embedded model does not act on ${ignored.slice(0, MAX_NAMED).map(quote).join(", ")}.`,
    Boolean(logprobs || top_logprobs) && "logprobs are returned only by an upstream, for a request with no strategy.",
    Boolean(reply.responseFormat && (options.answerType || options.choices)) &&
      "response_format decides the answer's type, so answer_type and choices were not used.",
  ].filter((warning) => warning !== false);
}

async function answerItself(call: ChatCall, spell: Spell): Promise<void> {
  const { exchange, request, target, settings } = call;
  const { n = 1, stream = false, thinkfold } = request;
  const isRemote = target.served.remote !== undefined;
  const rest = leftOver(request);
  const reply = replySettingsOf(request);
  if (isRemote && Object.keys(rest).length > 0) reply.extraBody = rest;
  const { verifier, events = false } = thinkfold;
  const asked = {
    messages: messagesOf(request, isRemote),
    reply,
    options: optionsOf(request),
    verifier,
    n,
    stream,
    events,
    spell,
  };
  const plans = planRequest(asked, target, settings);
  const envelope = envelopeFor(request.model || target.served.name);
  const chunks = stream ? new ChunkStream(exchange, envelope, request, settings.keepAlive) : undefined;
  const choices = await runPlans(call, asked, plans, chunks);
  choices[0]?.result.warnings.push(...warningsFor(request, asked, isRemote ? [] : ignoredFields(rest)));
  if (chunks) chunks.end(choices);
  else exchange.json(200, completion(envelope, choices, thinkfold.candidates));
}

/** `route` finds the model, the strategy and the queue. */
export async function answerChat(
  body: Record<string, unknown>,
  route: (named: TargetNames) => Promise<RoutedCall>,
): Promise<void> {
  const request = readRequest(body);
  let spell = spellingOf(request);
  try {
    const { model, n, strategy = request.thinkfold.strategy } = request;
    const call = { ...(await route({ model, strategy, n })), request };
    const { served, strategy: chosen, source } = call.target;
    spell = spellingOf(request, source);
    const upstream = chosen ? undefined : served.remote?.upstream;
    checkOtherFields(request.others, upstream === undefined);
    if (served.remote) checkMedia(request.messages, call.settings.allowMediaUrls);
    await (upstream ? passThrough(call, body, upstream) : answerItself(call, spell));
  } catch (error) {
    throw asApiError(error, spell) ?? error;
  }
}
