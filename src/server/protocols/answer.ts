/** Answers a request for a reply, in any protocol: it is passed through, or translated, planned and run. */

import type { OptionRow, OptionTable, Spell } from "../../options/row.js";
import { REASONING_EFFORTS } from "../../runtime/prompt.js";
import { quote } from "../../support/suggest.js";
import { asApiError, badField } from "../api-error.js";
import { checkMedia, checkOtherFields, checkToolPlaces, ignoredFields, namesStoredFile } from "../field-guards.js";
import { planRequest, REQUEST_ROWS, type ServeRequest } from "../plan-request.js";
import { passThrough } from "../relay/pass-through.js";
import { type RoutedCall, runPlans } from "../run-plans.js";
import type { TargetNames } from "../target.js";
import type { ClientRequest } from "./fields.js";
import type { Protocol, ProtocolCall, Recipient, Translation } from "./protocol.js";

const MAX_NAMED = 10;
/** OpenAI takes a `top_p` of 0, for the likeliest token alone. The library and most servers need one above it. */
const MIN_TOP_P = 1e-6;

/** An option's field in this request. `source` is where the strategy was named. */
function spellingOf(protocol: Protocol, request: ClientRequest, source = "strategy"): Spell {
  return (option) => {
    if (option === "strategy" && source !== option) return source;
    if (option === "strategy")
      return request.strategy === undefined && request.thinkfold.strategy !== undefined ? "thinkfold.strategy" : option;
    if (option === "asSolve") return "thinkfold.as_solve";
    if (option === "verifier" || option === "events") return `thinkfold.${option}`;
    const row: OptionRow | undefined = (REQUEST_ROWS as OptionTable)[option];
    return protocol.fieldOf(option, request) ?? row?.wire ?? option;
  };
}

function optionsOf(request: ClientRequest, { maxTokens, effort, thinking }: Translation): ServeRequest["options"] {
  const { seed, top_p, top_k, thinkfold } = request;
  const options: Record<string, unknown> = {};
  for (const [name, { wire }] of Object.entries(REQUEST_ROWS)) {
    const [outer = "", inner] = wire.split(".");
    options[name] =
      inner === undefined ? (request[outer as keyof ClientRequest] ?? request.others[outer]) : thinkfold[inner];
  }
  return {
    ...options,
    maxTokens,
    topP: top_p === 0 ? MIN_TOP_P : top_p,
    // To the servers that clients are written for, -1 means no top-k and a random seed.
    topK: top_k === -1 ? 0 : top_k,
    seed: seed === undefined || seed === -1 ? undefined : Math.abs(seed) % Number.MAX_SAFE_INTEGER,
    reasoningEffort: REASONING_EFFORTS.find((known) => known === effort),
    thinking: (options.thinking as boolean | undefined) ?? thinking ?? (effort === "none" ? false : undefined),
  };
}

/** What the request asked for and will not get. */
function warningsFor(
  { unread, dropped, warnings = [] }: Translation,
  { reply, options, spell }: ServeRequest,
  { isRemote, isNative }: Recipient,
): string[] {
  const ignored = [...(isNative ? [] : ignoredFields(unread)), ...dropped].slice(0, MAX_NAMED);
  const who = isRemote ? "This upstream is not sent" : "An embedded model does not act on";
  return [
    ignored.length > 0 && `${who} ${ignored.map(quote).join(", ")}.`,
    ...warnings,
    Boolean(reply.responseFormat && (options.answerType || options.choices)) &&
      `${spell("responseFormat")} decides the answer's type, so answer_type and choices were not used.`,
  ].filter((warning) => warning !== false);
}

async function recipientOf({ dialect }: Protocol, { target, exchange }: RoutedCall): Promise<Recipient> {
  const { remote } = target.served;
  if (!remote || dialect === undefined) return { isRemote: remote !== undefined, isNative: remote !== undefined };
  const { kind } = await remote.upstream.profile.get(exchange.signal);
  return { isRemote: true, isNative: kind.dialect.protocol === dialect };
}

async function answerItself(protocol: Protocol, call: ProtocolCall, spell: Spell): Promise<void> {
  const { exchange, request, target, settings } = call;
  const { n = 1, stream = false, thinkfold } = request;
  const { verifier, events = false, as_solve: asSolve = false } = thinkfold;
  if (events && protocol.dialect) throw badField(spell("events"), `${spell("events")} needs /v1/chat/completions.`);
  const recipient = await recipientOf(protocol, call);
  const translation = protocol.translate(request, recipient);
  const { messages, reply, unread } = translation;
  if (recipient.isNative && Object.keys(unread).length > 0) reply.extraBody = unread;
  const options = optionsOf(request, translation);
  const asked = { messages, reply, options, verifier, n, stream, events, asSolve, spell };
  const plans = planRequest(asked, target, settings);
  const streamed = stream ? protocol.stream(call) : undefined;
  const choices = await runPlans(call, asked, plans, streamed);
  choices[0]?.result.warnings.push(...warningsFor(translation, asked, recipient));
  if (streamed) streamed.end(choices);
  else exchange.json(200, protocol.whole(call, choices));
}

function noteRequest({ lengthFields }: Protocol, body: Record<string, unknown>, call: ProtocolCall): void {
  const { temperature, top_p, seed, n, stream } = call.request;
  call.exchange.record.asked = {
    "gen_ai.request.max_tokens": lengthFields.map((name) => body[name]).find((value) => typeof value === "number"),
    "gen_ai.request.temperature": temperature,
    "gen_ai.request.top_p": top_p,
    "gen_ai.request.seed": seed,
    "gen_ai.request.choice.count": n,
    "gen_ai.request.stream": stream,
  };
}

function checkContents(protocol: Protocol, { request, settings }: ProtocolCall): void {
  for (const [at, content] of protocol.contents(request)) {
    checkMedia(content, at, settings.allowMediaUrls);
    if (settings.session.maxCost !== undefined && namesStoredFile(content)) {
      const message = `${at} has a file_id, which would get round this server's cap on cost. Send the file's data.`;
      throw badField(at, message, "field_not_allowed");
    }
  }
}

/** As any remote model could be sent it, even where it was passed through unread. */
function recordRequest(protocol: Protocol, { request, settings, exchange }: ProtocolCall): void {
  if (exchange.status >= 400) return;
  settings.recorder?.add(() => {
    checkOtherFields(request.others, true);
    const translation = protocol.translate(request, { isRemote: true, isNative: false });
    return { ...translation, options: optionsOf(request, translation) };
  });
}

/** `route` finds the model, the strategy and the queue. */
export async function answerIn(
  protocol: Protocol,
  body: Record<string, unknown>,
  route: (named: TargetNames) => Promise<RoutedCall>,
): Promise<void> {
  const request = protocol.read(body);
  let spell = spellingOf(protocol, request);
  try {
    const { model, n, strategy = request.thinkfold.strategy } = request;
    const call = { ...(await route({ model, strategy, n })), request };
    const { served, strategy: chosen, source } = call.target;
    const { remote } = served;
    spell = spellingOf(protocol, request, source);
    noteRequest(protocol, body, call);
    checkOtherFields(request.others, !remote || chosen !== undefined, protocol.lengthFields[0]);
    if (remote) checkContents(protocol, call);
    if (remote && !chosen) {
      checkToolPlaces(request.tools);
      if (await remote.routes.has(protocol.path, call.exchange.signal)) {
        await passThrough(protocol, call, body, remote);
        return recordRequest(protocol, call);
      }
      checkOtherFields(request.others, true, protocol.lengthFields[0]);
    }
    await answerItself(protocol, call, spell);
    recordRequest(protocol, call);
  } catch (error) {
    throw asApiError(error, spell) ?? error;
  }
}
