/** One model of a server: how to ask it, and what it can do. */

import {
  CHANNELS,
  THINK_TAGS,
  type ThinkingFormat,
  type ThoughtStart,
  thinkingModeOf,
  thoughtAfter,
} from "../../runtime/text/thinking.js";
import { InputError } from "../../support/errors.js";
import { pick } from "../../support/pick.js";
import { quote } from "../../support/suggest.js";
import type { Dialect } from "./dialect.js";
import { type Facts, factsOf, ollamaContext } from "./facts.js";
import { fieldsOf, mergedFields, type RequestFields, textOf } from "./fields.js";
import { HttpFailure } from "./http/failure.js";
import { ObservedBehaviour } from "./observed.js";
import { RefusedFields } from "./refused-fields.js";
import type { ListedModel, RemoteServer, ServerKind } from "./server.js";
import { anthropicMessages } from "./wire/anthropic.js";
import { llamaCompletion } from "./wire/llama-cpp.js";
import { ollamaChat, ollamaGenerate } from "./wire/ollama.js";
import { completions, openAiChat } from "./wire/openai.js";
import { openAiResponses } from "./wire/responses.js";
import type { ChatRoute, RawRoute } from "./wire/route.js";

export interface Profile extends Facts {
  server: RemoteServer;
  kind: ServerKind;
  model: string;
  chat: ChatRoute;
  /** Absent where the server would not apply its template for us. */
  raw: RawRoute | undefined;
  /** Absent for a model that does not think. */
  format: ThinkingFormat | undefined;
  /** Nothing says whether it thinks, so its replies must show it. */
  mayThink: boolean;
  /** A thought that is written on the raw route can be told from the reply. */
  rawShowsThought: boolean;
  /** How its template leaves a thought when it is not told. */
  usualThought: ThoughtStart;
  /** Its template turns thinking off with no empty thought. */
  offIsUnmarked: boolean;
  /** The most alternatives that a token can come with. Set to 0 once the server is seen to give none. */
  topLogprobs: number;
  /** The most samples that one request can ask for. Set to 1 once the server is seen to take no more. */
  mostChoices: number;
  refused: RefusedFields;
  observed: ObservedBehaviour;
}

const CHAT_ROUTES: Record<Dialect["protocol"], ChatRoute> = {
  openai: openAiChat,
  responses: openAiResponses,
  anthropic: anthropicMessages,
  ollama: ollamaChat,
};

const RAW_ROUTES: Record<Dialect["render"], RawRoute | undefined> = {
  none: undefined,
  tokenize: completions,
  "apply-template": llamaCompletion,
  "debug-render": ollamaGenerate,
};

const SAMPLE_QUESTION = "Which words come before and after these?";
const MAX_NAMES_SHOWN = 8;

async function onlyModel(server: RemoteServer, signal: AbortSignal): Promise<ListedModel> {
  const known = await server.listing.get(signal);
  // Asking again gives the reason why there was no list.
  const models = known.length > 0 ? known : await server.list(signal);
  const [only] = models;
  if (only && models.length === 1) return only;
  const names = models.slice(0, MAX_NAMES_SHOWN).map(({ id }) => quote(id));
  const has = only ? `has ${models.length} models, such as ${names.join(", ")}` : "lists no model";
  throw new InputError("unknown-model", `${server.upstream.address.shown} ${has}. Name one with --model.`);
}

export async function renderOn(
  server: RemoteServer,
  raw: RawRoute,
  chat: RequestFields,
  signal: AbortSignal,
): Promise<string> {
  const text = textOf(await raw.render(chat, async (path, body) => fieldsOf(await server.post(path, body, signal))));
  if (text !== undefined) return text;
  const fix = 'Give its dialect "render": "none".';
  throw new HttpFailure(502, `${server.upstream.address.shown} did not apply its chat template when asked. ${fix}`);
}

/** Undefined where this server, or this version of it, cannot. */
async function renderSample(
  server: RemoteServer,
  dialect: Dialect,
  model: string,
  signal: AbortSignal,
  more?: RequestFields,
) {
  const raw = RAW_ROUTES[dialect.render];
  if (!raw) return undefined;
  const chat = mergedFields(dialect.body, more, { model, messages: [{ role: "user", content: SAMPLE_QUESTION }] });
  const text = await renderOn(server, raw, chat, signal).catch((error: unknown) => {
    if (error instanceof HttpFailure && !error.retryable) return "";
    throw error;
  });
  return text.includes(SAMPLE_QUESTION) ? text : undefined;
}

export async function profileOf(server: RemoteServer, name: string | undefined, signal: AbortSignal): Promise<Profile> {
  const usualKind = await server.kind.get(signal);
  const listing = await server.listing.get(signal);
  const listed = name ? (listing.find(({ id }) => id === name) ?? { id: name }) : await onlyModel(server, signal);
  const model = listed.id;
  const facts = await factsOf(server, usualKind, listed, signal);
  const dialect = { ...usualKind.dialect, ...facts.switches, ...pick(server.changes, ["thinkingOn", "thinkingOff"]) };
  const kind = { ...usualKind, dialect };
  const rendered = await renderSample(server, dialect, model, signal);
  if (dialect.protocol === "ollama") facts.contextTokens = await ollamaContext(server, model, signal);

  // A template that leaves it to the model to open a thought shows its tags when told to think, or not to.
  const unset = rendered ?? "";
  const isUnsure = rendered !== undefined && facts.thinks !== false;
  const switched = isUnsure ? [dialect.thinkingOn, dialect.thinkingOff] : [];
  const [on = unset, off = unset] = await Promise.all(
    switched.map((more) => renderSample(server, dialect, model, signal, more)),
  );
  const mode = thinkingModeOf(facts.template ?? "", { unset, on, off }, model);
  const shown = mode?.format;
  const usual = unset.includes("<|start|>") ? CHANNELS : THINK_TAGS;
  // A prompt for gpt-oss lists its channels, and holds none of their marks.
  const guessed = shown !== undefined || facts.thinks === true || (usual === CHANNELS && unset.includes("analysis"));
  const thinks = dialect.thinks === "auto" ? guessed : dialect.thinks;
  const format = thinks ? (shown ?? usual) : undefined;
  const raw = rendered === undefined ? undefined : RAW_ROUTES[dialect.render];
  return {
    ...facts,
    ...{ server, kind, model, format },
    chat: CHAT_ROUTES[dialect.protocol],
    raw,
    mayThink: !thinks && dialect.thinks === "auto" && facts.thinks === undefined,
    // These two families' delimiters are plain text in a GGUF file.
    rawShowsThought:
      format !== undefined && (raw?.keepsMarkers === true || shown === THINK_TAGS || format === CHANNELS),
    usualThought: format && !mode?.onRequest ? thoughtAfter(unset, format) : "none",
    offIsUnmarked: mode?.offIsUnmarked ?? false,
    topLogprobs: thinks && !dialect.thinkingLogprobs ? 0 : dialect.topLogprobs,
    mostChoices: Math.min(dialect.mostChoices, facts.slots ?? Number.POSITIVE_INFINITY),
    refused: new RefusedFields(),
    observed: new ObservedBehaviour(),
  };
}
