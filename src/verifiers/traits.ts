import type { ConnectOptions, Model, ModelTraits } from "../runtime/model.js";
import type { ModelSource, ReachedModel } from "./model-source.js";
import { checkListed, isServed } from "./served.js";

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
