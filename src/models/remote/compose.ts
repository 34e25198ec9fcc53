/** From what a branch asks for to the request that its server understands. */
import { randomUUID } from "node:crypto";
import { isOpenEnded } from "../../runtime/limits/open-ended.js";
import type { GenerateRequest } from "../../runtime/model.js";
import { splitThinking, THINK_TAGS } from "../../runtime/text/thinking.js";
import { InputError } from "../../support/errors.js";
import { deriveSeed } from "../../support/random.js";
import { extraNamesIn } from "./adapt-prompt.js";
import type { Dialect } from "./dialect.js";
import { mergedFields, type RequestFields } from "./fields.js";
import { wantsLogprobs } from "./optional-logprobs.js";
import type { Profile } from "./profile.js";
import type { SentFields } from "./refused-fields.js";
import type { RawPrompt, RemotePrompt } from "./remote-prompt.js";
import { noLogprobs } from "./traits.js";
import type { Route, WireRequest } from "./wire/route.js";

export interface Wish {
  prompt: RemotePrompt;
  /** The reply so far. */
  written: string;
  /** Given for a raw route. */
  rawPrompt: RawPrompt | undefined;
  request: GenerateRequest;
  maxTokens: number;
  /** The end of a step is to be looked for here, and not by the server. */
  watchesStep: boolean;
  /** How many samples the request is for. */
  choices: number;
  /** Where logprobs are optional: the most alternatives to ask for. */
  mostLogprobs: number;
}

export interface Composed extends SentFields {
  route: Route;
  path: string;
  /** What the server was not told to stop at. */
  watched: Pick<GenerateRequest, "stop" | "stepEnd">;
  /** The server will go on with a thought in a field of its own. */
  inThought: boolean;
  /** The limit on its length. */
  maxTokens: number;
  /** It goes on from a partial reply, or has stop strings, so it may rightly write nothing. */
  mayBeEmpty: boolean;
  /** How many alternatives it asks for that it could do without. */
  optionalLogprobs: number | undefined;
  /** The settings that the server does not take. */
  leftOut: string[];
}

const SEEDS = 2 ** 31;
const THINKING_FIELDS = ["reasoning_effort", "reasoning", "thinking"];

export function wantsRawRoute(prompt: RemotePrompt, written: string, request: GenerateRequest, profile: Profile) {
  if (!prompt.fitsRawRoute) return false;
  const hasOwnStop = request.stepEnd !== undefined || request.stop.length > (request.finalStops?.length ?? 0);
  const onlyRawNamesIt = hasOwnStop && profile.raw?.namesStop === true && !profile.kind.dialect.namesStop;
  return written !== "" || prompt.startsRaw || (onlyRawNamesIt && prompt.thought === "none");
}

/**
 * A branch keeps its seed, so each of its requests needs another or its steps would repeat each other's draws. With
 * `n`, vLLM and llama.cpp give each choice the next seed. So forks begin with consecutive ones, and a sample is the same
 * whichever others share its request. They begin one above the seed of the branch that they came from.
 */
function wireSeedOf({ request: { seed, fork, position }, written }: Wish, { mostChoices }: Dialect): number {
  if (fork && written === "" && position === 0 && mostChoices > 1)
    return (deriveSeed(fork.seed, -1) % (SEEDS / 2)) + 1 + fork.index;
  return deriveSeed(seed, -1 - position) % SEEDS;
}

function settingsOf(wish: Wish, dialect: Dialect, leftOut: string[]): RequestFields {
  const { request, maxTokens } = wish;
  const { temperature, topP, topK, minP } = request.sampling;
  const settings: RequestFields = isOpenEnded(maxTokens) ? {} : { [dialect.lengthField]: maxTokens };
  const values = {
    temperature,
    top_p: topP < 1 ? topP : undefined,
    top_k: topK || undefined,
    min_p: minP || undefined,
  };
  for (const [name, value] of Object.entries(values)) {
    if (value === undefined) continue;
    if (dialect.sampling.includes(name as keyof typeof values)) settings[name] = value;
    else leftOut.push(name);
  }
  return dialect.sampling.includes("seed") ? { ...settings, seed: wireSeedOf(wish, dialect) } : settings;
}

/** A server is given only the stop strings whose ending we could still report rightly. */
function stopsOf({ request, watchesStep }: Wish, route: Route, namesStop: boolean, profile: Profile) {
  const { stop, finalStops = [], stepEnd } = request;
  const most = profile.refused.has("stop") ? 0 : profile.kind.dialect.mostStops;
  const wanted = !namesStop ? finalStops : stepEnd === undefined || watchesStep ? stop : [...stop, stepEnd];
  const sent = [...new Set(wanted)].filter((text) => route.takesStop?.(text) ?? true).slice(0, most);
  const watched = {
    stop: stop.filter((text) => !sent.includes(text)),
    stepEnd: stepEnd !== undefined && sent.includes(stepEnd) ? undefined : stepEnd,
  };
  return { sent: sent.length > 0 ? [...sent, ...(profile.stops ?? [])] : sent, watched };
}

function logprobsFor({ request, mostLogprobs }: Wish, { topLogprobs: most, model }: Profile): number | undefined {
  const { topTokens = 0, alternatives = 0, named } = request.measures ?? {};
  if (wantsLogprobs(request.measures)) return Math.min(most, mostLogprobs, alternatives || 1) || undefined;
  if (topTokens > most && most > 0) {
    const fix = `Use k=${most}, or raise the dialect's topLogprobs if the server allows more.`;
    throw new InputError(
      "unsupported",
      `${model}'s server gives the ${most} likeliest tokens, not ${topTokens}. ${fix}`,
    );
  }
  return Math.min(most, Math.max(topTokens, alternatives, named?.includes("logprob") ? 1 : 0)) || undefined;
}

export function compose(wish: Wish, profile: Profile): Composed {
  const { prompt, written, rawPrompt, request } = wish;
  const { model, format, server, refused } = profile;
  const { route: chat, adapted, conversation } = prompt.wire;
  const { dialect } = profile.kind;
  const raw = rawPrompt === undefined ? undefined : profile.raw;
  const route = raw ?? chat;
  const leftOut = [...prompt.wire.leftOut];
  const { sent, watched } = stopsOf(wish, route, raw?.namesStop ?? dialect.namesStop, profile);
  const soFar = splitThinking(written, format ?? THINK_TAGS, prompt.thought === "open");
  // A server would hold the rest of a begun reply, or of a thought, to the format from its start.
  const isFormatAhead = soFar.reply.trim() === "" && !soFar.inThought;
  const asked: WireRequest = {
    settings: settingsOf(wish, dialect, leftOut),
    stop: sent,
    logprobs: logprobsFor(wish, profile),
    responseFormat: isFormatAhead ? adapted.responseFormat : undefined,
  };
  const ours = { model, stream: true, rid: dialect.abortPath === null ? undefined : randomUUID() };
  const usual = mergedFields(dialect.body, prompt.cacheFields, { n: wish.choices > 1 ? wish.choices : undefined });
  const prefill = raw || written === "" ? undefined : dialect.prefill || {};
  let body: RequestFields;
  if (raw) {
    const markers = format ? `${format.opening}${format.closing}`.match(/<[^>]+>|\[[^\]]+\]/g) : [];
    body = mergedFields(usual, prompt.extra, raw.body(asked, markers ?? []), ours, { prompt: rawPrompt });
  } else {
    body = mergedFields(usual, prompt.switches, prompt.extra, conversation, chat.body(asked), ours);
  }
  if (prefill) {
    const { thoughtField, message } = prefill;
    const isSplit = thoughtField !== undefined && soFar.reply !== written;
    const parts = isSplit ? { content: soFar.reply, [thoughtField]: soFar.thinking } : { content: written };
    const messages = [...conversation.messages, { role: "assistant", ...parts, ...message }];
    body = mergedFields(body, prefill.body, { messages });
  }
  const completed = raw ? undefined : chat.complete?.(body);
  body = completed?.body ?? body;
  leftOut.push(...(completed?.leftOut ?? []), ...refused.strip(body, prompt.extra));
  const isOptional = wantsLogprobs(request.measures);
  if (leftOut.includes("logprobs") && !isOptional) throw noLogprobs(profile);
  const thinkingOff = prompt.prompt.thinking === false ? THINKING_FIELDS : [];
  const attempt: SentFields = {
    ...{ body, kept: prompt.extra, thinkingOff, inMessages: extraNamesIn(adapted) },
    format: asked.responseFormat && prompt.prompt.responseFormat,
  };
  const { address } = server.upstream;
  const path = prefill?.path ? address.root(prefill.path) : route.path(address);
  const inThought = prefill?.thoughtField !== undefined && soFar.inThought;
  const mayBeEmpty = written !== "" || sent.length > 0;
  // Whether a model thinks though it was told not to shows in its reply.
  const missed = leftOut.filter((name) => !thinkingOff.includes(name) && name !== "logprobs");
  const optionalLogprobs = isOptional ? asked.logprobs : undefined;
  const { maxTokens } = wish;
  return { ...attempt, route, path, watched, inThought, maxTokens, mayBeEmpty, optionalLogprobs, leftOut: missed };
}
