/** The rest of an upstream's API, such as embeddings, audio and files. It passes through, behind the same guards. */

import type { RequestFields } from "../../models/remote/fields.js";
import { quote } from "../../support/suggest.js";
import { ApiError, badField } from "../api-error.js";
import type { Catalogue, Remote, Served } from "../catalogue.js";
import { NO_STRATEGY } from "../defaults.js";
import { checkMedia, checkOtherFields, checkToolPlaces } from "../field-guards.js";
import { formFields, parseBody, readBody } from "../http/body.js";
import type { HttpExchange } from "../http/exchange.js";
import type { RoutedCall } from "../run-plans.js";
import type { OpenSettings } from "../settings.js";
import { splitName } from "../target.js";
import { cappedLength, samplesAskedFor } from "./capped-body.js";
import { relay } from "./relay.js";

/** No escape, no empty part and none that begins with a dot, so every server reads it as we do, and inside its API. */
const PLAIN_PATH = /^(\/[\w@:-][\w.@:-]*)+$/;

/** They manage the operator's account or server, or give out a key that would get round this one. */
const OPERATORS_OWN = /^\/(organizations?|keys?|auth|credits|realtime|internal|admin|\w*lora\w*)(\/|$)/i;

const COMPLETES = /^\/completions$/;
const COUNTS_TOKENS = /^\/(messages\/count_tokens|responses\/input_tokens)$/;
const WRITES_NOTHING = /^\/(embeddings|moderations|rerank|reranking|score|classify|tokenize|detokenize)$/;
const MAKES_MEDIA = /^\/(audio|images)\/[a-z]+$/;
const ONLY_STORES = /^\/(files|uploads|conversations)(\/|$)|\/cancel$/;

/** By OpenTelemetry's GenAI conventions. */
const OPERATIONS: Record<string, string> = { "/embeddings": "embeddings", "/completions": "text_completion" };

/** They are named like places, and are an uploaded file's id or a route of the API. */
const NOT_PLACES: Record<string, readonly string[]> = {
  "/batches": ["endpoint"],
  "/fine_tuning/jobs": ["training_file", "validation_file"],
};

/** Their contents are the client's own data, which no server fetches. */
const FREE_FORM = ["metadata", "tools"];

export interface RouteHost {
  catalogue: Catalogue;
  settings: OpenSettings;
  callFor(served: Served): RoutedCall;
}

/** A route whose work a cap cannot bound is closed under that cap. */
function checkBounded(path: string, { session }: OpenSettings): void {
  const { maxTokens, maxTotalTokens, maxCost } = session;
  if ((maxTokens ?? maxTotalTokens ?? maxCost) === undefined) return;
  const isBounded = [COMPLETES, COUNTS_TOKENS, WRITES_NOTHING, ONLY_STORES].some((routes) => routes.test(path));
  if (isBounded || (maxCost === undefined && MAKES_MEDIA.test(path))) return;
  const message = `This server caps tokens or cost, and cannot hold ${quote(path)} to that. Use another route.`;
  throw new ApiError(403, "route_not_allowed", message);
}

function checkFields(fields: RequestFields, path: string, settings: OpenSettings): void {
  for (const [name, value] of Object.entries(fields)) {
    if (name === "strategy" || name === "thinkfold") throw noStrategyHere(name);
    if (NOT_PLACES[path]?.includes(name)) continue;
    checkOtherFields({ [name]: value });
    if (!FREE_FORM.includes(name)) checkMedia(value, name.slice(0, 100), settings.allowMediaUrls);
  }
  checkToolPlaces(fields.tools);
  samplesAskedFor(fields, { settings });
}

function noStrategyHere(param: string): ApiError {
  const routes = "/v1/chat/completions, /v1/responses and /v1/messages";
  return badField(param, `${param} asks for a strategy, and only ${routes} run one. Leave it out.`, "unsupported");
}

/** A form's fields and a query's are all text, and may be repeated. */
function checkPairs(pairs: Iterable<[string, string]>, path: string, settings: OpenSettings): void {
  for (const [name, value] of pairs) checkFields({ [name]: name === "n" ? Number(value) : value }, path, settings);
}

/** A client counts tokens with the name that it asks by, so there a strategy is no slip. */
async function modelNamed(name: unknown, path: string, catalogue: Catalogue): Promise<Served> {
  if (typeof name !== "string") throw badField("model", "model must be a model's id from /v1/models.");
  const { spec = NO_STRATEGY, id } = await splitName(name, catalogue);
  if (spec !== NO_STRATEGY && !COUNTS_TOKENS.test(path)) throw noStrategyHere("model");
  return catalogue.find(id);
}

/** Of a server other than that of `--base-url`, the operator offers some models and nothing else. */
function remoteFor(served: Served | undefined, path: string, { open }: Catalogue): Remote {
  const isOfModel = [COMPLETES, COUNTS_TOKENS, WRITES_NOTHING, MAKES_MEDIA].some((routes) => routes.test(path));
  if (served?.remote && isOfModel) return served.remote;
  if (served?.remote && open?.remote) return { ...open.remote, name: served.remote.name };
  const routes = "/v1/chat/completions, /v1/responses, /v1/messages or /v1/models";
  throw new ApiError(404, "not_found", `No upstream takes ${quote(`/v1${path}`)} for this model here. Use ${routes}.`);
}

/** A list of numbers is one prompt, as tokens. */
const promptCount = ({ prompt }: RequestFields): number =>
  Array.isArray(prompt) && typeof prompt[0] !== "number" ? Math.max(1, prompt.length) : 1;

function jsonToSend(call: RoutedCall, given: RequestFields, path: string, { name }: Remote): string {
  const body = given.model == null ? given : { ...given, model: name || undefined };
  if (!COMPLETES.test(path)) return JSON.stringify(body);
  const route = { promptField: "prompt", lengthFields: ["max_tokens"], prompts: promptCount(body) };
  const length = cappedLength(call, body, route);
  return JSON.stringify(length === undefined ? body : { ...body, max_tokens: length });
}

/** `path` is from beside `/models`. */
export async function answerOtherRoute(exchange: HttpExchange, path: string, host: RouteHost): Promise<void> {
  const { catalogue, settings } = host;
  const { request, response, record } = exchange;
  const { method = "GET", headers, url = "" } = request;
  if (!PLAIN_PATH.test(path)) {
    throw new ApiError(400, "invalid_path", "A path may have only letters, digits and - _ . : @ in its parts.", "path");
  }
  if (OPERATORS_OWN.test(path)) throw new ApiError(403, "route_not_allowed", `${quote(path)} is not for clients.`);
  if (!["GET", "HEAD", "DELETE"].includes(method)) checkBounded(path, settings);

  const query = /\?([^#]*)/.exec(url)?.[1];
  const bytes = await readBody(request, response, settings.maxBody);
  const type = headers["content-type"] ?? "";
  const form = /^multipart\/form-data/i.test(type) ? await formFields(bytes, type) : undefined;
  const json = form || bytes.length === 0 ? undefined : parseBody(bytes);
  const pairs = [...new URLSearchParams(query), ...(form ?? [])];
  checkPairs(pairs, path, settings);
  if (json) checkFields(json, path, settings);

  let served = json?.model == null ? catalogue.open : await modelNamed(json.model, path, catalogue);
  for (const [name, value] of pairs) {
    if (name !== "model") continue;
    served = await modelNamed(value, path, catalogue);
    // These go as they are, so the name must be the upstream's own.
    if (served.remote && served.remote.name !== value)
      throw badField("model", `In a form or a query, name this model ${quote(served.remote.name)}.`);
  }
  const remote = remoteFor(served, path, catalogue);
  const call = host.callFor(served as Served);
  record.operation = OPERATIONS[path];
  if (COMPLETES.test(path) && !json) throw badField("body", "Send one JSON object.", "invalid_json");
  const body = json ? jsonToSend(call, json, path, remote) : form && bytes;
  const sent = { path, query, method, body, headers: form && { "content-type": type } };
  await relay(call, { upstream: remote.upstream, prepare: () => sent });
}
