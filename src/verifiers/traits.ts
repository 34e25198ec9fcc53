import type { DialectName } from "../models/remote/options.js";
import type { RemoteModel } from "../models/remote/remote-model.js";
import type { ConnectOptions, Model, ModelTraits } from "../runtime/model.js";
import { InputError } from "../support/errors.js";
import { nearest, quote } from "../support/suggest.js";
import type { ModelSource, ReachedModel } from "./model-source.js";

/** Servers whose model list is complete. Others accept aliases or any name, so a name cannot be checked in advance. */
const LIST_EVERY_NAME: readonly DialectName[] = ["vllm", "openai", "deepseek"];
const MAX_NAMES_SHOWN = 8;

/** Checks the shape and not the class, so that an embedded verifier never loads the HTTP client. */
export const isServed = (model: Model): model is RemoteModel => "postJson" in model;

/** A generator's wrong name fails its first request. A verifier's would fail only after the samples were paid for. */
async function checkListed(served: RemoteModel, signal: AbortSignal | undefined): Promise<void> {
  const { model, kind, server } = await served.profile.get(signal);
  if (!LIST_EVERY_NAME.includes(kind.name)) return;
  const names = (await server.listing.get(signal)).map(({ id }) => id);
  if (names.length === 0 || names.includes(model)) return;
  const near = nearest(model, names);
  const fix = near
    ? `Did you mean ${quote(near)}?`
    : `It has ${names.slice(0, MAX_NAMES_SHOWN).map(quote).join(", ")}.`;
  throw new InputError("unknown-model", `${server.upstream.address.shown} has no model ${quote(model)}. ${fix}`);
}

/** Loads the model, or reaches its server. */
export async function verifierTraitsOf(
  model: Model,
  signal?: AbortSignal,
  onEvent?: ConnectOptions["onEvent"],
): Promise<ModelTraits> {
  const connection = await model.connect({ signal, onEvent });
  connection.close();
  return connection.traits;
}

/** Connects at once, so that a wrong name fails before any tokens are spent on other models. */
export async function reach(
  models: ModelSource,
  name: string,
  { signal, onEvent }: ConnectOptions,
  place?: "embedded",
): Promise<ReachedModel> {
  const sourced = await models(name, place);
  if (isServed(sourced.model)) await checkListed(sourced.model, signal);
  return { ...sourced, traits: await verifierTraitsOf(sourced.model, signal, onEvent) };
}
