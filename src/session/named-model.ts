import { SERVER_OPTIONS, type ServerOptions } from "../models/remote/options.js";
import type { SamplingOptions } from "../runtime/model.js";
import type { Prices } from "../runtime/usage.js";
import { pick } from "../support/pick.js";
import { DEFAULT_MODEL } from "./defaults.js";
import type { ModelHandle } from "./handles.js";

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

export type ModelChoice = string | ModelHandle | NamedModel;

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

/** The library's `model`. Beside a `baseUrl` it is always that server's name for it, even if it looks like a file. */
export function libraryModel(name: string | undefined, server: ServerOptions): NamedModel {
  const model = name ?? (server.baseUrl === undefined ? DEFAULT_MODEL : "");
  return { name: model, model, ...pick(server, SERVER_OPTIONS) };
}

export function namedModel(choice: ModelChoice, names: ModelNames): NamedModel {
  if (typeof choice === "string") return names(choice);
  return "model" in choice ? choice : { name: choice.name, model: choice };
}

/** What makes it this model and no other. A key is not part of that. */
export function identityOf({ model, baseUrl, lensModel }: NamedModel): string {
  const name = typeof model === "string" ? model : model.name;
  if (baseUrl === undefined) return name;
  const { origin, pathname } = new URL(baseUrl);
  return `${name} at ${origin}${pathname.replace(/(\/v1)?\/*$/, "")}${lensModel ? ` with ${lensModel}` : ""}`;
}
