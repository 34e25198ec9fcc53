import type { EngineOptions } from "../models/embedded/launch.js";
import { SERVER_OPTIONS, type ServerOptions } from "../models/remote/options.js";
import type { Prices } from "../runtime/limits/cost-budget.js";
import type { SamplingOptions } from "../runtime/model.js";
import { pick } from "../support/pick.js";
import type { ModelSource } from "../verifiers/model-source.js";
import { ENGINE_OPTIONS, type LoadedModel, type LoadOptions, loadModel, type ModelHandle, modelFor } from "./models.js";

/** A model with what `thinkfold.json`, or an evaluation, says about it. */
export interface NamedModel extends ServerOptions {
  /** In the rows and the report. */
  name: string;
  /** With `baseUrl`, an empty name means the server's only model. */
  model: string | ModelHandle;
  /** Its own defaults; the caller's options come first. */
  sampling?: SamplingOptions | undefined;
  prices?: Prices | undefined;
  /** Such as "open", "closed" or "reasoning": the shape of its marks in the report. */
  group?: string | undefined;
}

/** Gives the model that a name stands for. */
export type ModelNames = (name: string) => NamedModel & { model: string };

const IS_FILE = /\.gguf$|^\.{0,2}[/\\]/i;

/** A name that is not configured: the server's, where there is one, unless it is plainly a file. */
export function bareNames(server: ServerOptions): ModelNames {
  return (name) => {
    if (server.baseUrl === undefined || IS_FILE.test(name)) return { name, model: name };
    return { name: name || new URL(server.baseUrl).host, model: name, ...pick(server, SERVER_OPTIONS) };
  };
}

/** Loads it on an engine of its own, or reaches its server. */
export function loadNamed(named: NamedModel & { model: string }, options: LoadOptions): Promise<LoadedModel> {
  return loadModel(named.model, {
    ...pick(options, [...ENGINE_OPTIONS, "signal", "onEvent"]),
    ...pick(named, SERVER_OPTIONS),
  });
}

/** What makes it this model and no other. A key is not part of that. */
export function identityOf({ model, baseUrl, lensModel }: NamedModel): string {
  const name = typeof model === "string" ? model : model.name;
  if (baseUrl === undefined) return name;
  const { origin, pathname } = new URL(baseUrl);
  return `${name} at ${origin}${pathname.replace(/(\/v1)?\/*$/, "")}${lensModel ? ` with ${lensModel}` : ""}`;
}

/** `threads` and the like are for any embedded model that it starts. */
export function modelSource(names: ModelNames, engine: EngineOptions = {}): ModelSource {
  return async (name, place) => {
    const usual = names(name);
    const named = place === "embedded" && usual.baseUrl !== undefined ? { name, model: usual.model } : usual;
    const model = await modelFor(named.model, named, engine);
    return { model, id: identityOf(named), ...pick(named, ["prices", "sampling"]) };
  };
}
