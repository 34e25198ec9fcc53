/** From a model's name to something that a run can connect to. */

import type { EngineOptions } from "../models/embedded/launch.js";
import { SERVER_OPTIONS, type ServerOptions } from "../models/remote/options.js";
import type { ConnectOptions, Model, ModelTraits } from "../runtime/model.js";
import { pick } from "../support/pick.js";
import type { ModelSource } from "../verifiers/model-source.js";
import { DEFAULT_MODEL, isDefaultModel } from "./defaults.js";
import { type ModelHandle, modelBehind } from "./handles.js";
import { identityOf, type ModelNames, type NamedModel } from "./named-model.js";
import { ENGINE_OPTIONS } from "./options/model-rows.js";

/** A model that a session can run. Unless it was loaded first, it loads when it is first asked. */
export interface OpenModel extends Pick<NamedModel, "name" | "sampling" | "prices"> {
  model: Model;
  /** What its stored work is kept under. */
  identity: string;
  /** It was given a `baseUrl`. */
  isRemote?: boolean | undefined;
  /** It was given by name, and with no `baseUrl`. */
  isEmbedded?: boolean | undefined;
}

export interface LoadedOpenModel extends OpenModel {
  traits: ModelTraits;
  close(): Promise<void>;
}

type Closable = Model & { close(): Promise<void> };

const IDLE_SECONDS = 300;
const MAX_SHARED = 256;
const shared = new Map<string, Promise<Model>>();

async function create(
  name: string | undefined,
  server: ServerOptions,
  engine: EngineOptions,
  idleSeconds?: number,
): Promise<Closable> {
  const embedded = async (model: string, thinksOnRequest: boolean): Promise<Closable> => {
    const { EmbeddedModel } = await import("../models/embedded/embedded-model.js");
    return new EmbeddedModel(model, { ...engine, thinksOnRequest }, idleSeconds);
  };
  const { baseUrl, lensModel } = server;
  if (baseUrl === undefined) return embedded(name ?? DEFAULT_MODEL, isDefaultModel(name ?? DEFAULT_MODEL));
  const { RemoteModel } = await import("../models/remote/remote-model.js");
  // A lens must read the prompt that the server does.
  const lens = lensModel === undefined ? undefined : await embedded(lensModel, false);
  return new RemoteModel(name || undefined, { ...server, baseUrl }, lens);
}

/** Calls that name the same model share one engine and its cache, or one server's connections and pauses. */
export function modelFor(
  choice: string | ModelHandle | undefined,
  server: ServerOptions = {},
  engine: EngineOptions = {},
): Promise<Model> {
  if (typeof choice === "object") return Promise.resolve(modelBehind(choice));
  const settings = [pick(server, SERVER_OPTIONS), pick(engine, ENGINE_OPTIONS)] as const;
  const key = JSON.stringify([choice ?? (server.baseUrl === undefined ? DEFAULT_MODEL : ""), settings]);
  const model = shared.get(key) ?? create(choice, ...settings, IDLE_SECONDS);
  // A program that gives each call a key of its own must not grow without end. An unused model frees itself.
  shared.delete(key);
  shared.set(key, model);
  if (shared.size > MAX_SHARED) shared.delete(shared.keys().next().value as string);
  return model;
}

export function openModel(named: NamedModel, engine: EngineOptions = {}): OpenModel {
  const { name, model: choice, sampling, prices } = named;
  const model: Model =
    typeof choice === "string"
      ? { connect: async (watch) => (await modelFor(choice, named, engine)).connect(watch) }
      : modelBehind(choice);
  const isRemote = named.baseUrl !== undefined;
  const isEmbedded = !isRemote && typeof choice === "string";
  return { name, model, identity: identityOf(named), isRemote, isEmbedded, sampling, prices };
}

/** Loads it now, on an engine of its own, or reaches its server. To close a model that was already loaded does nothing. */
export async function loadNamed(named: NamedModel, options: EngineOptions & ConnectOptions): Promise<LoadedOpenModel> {
  const open = openModel(named);
  const { model: choice } = named;
  const own =
    typeof choice === "string"
      ? await create(choice, pick(named, SERVER_OPTIONS), pick(options, ENGINE_OPTIONS))
      : undefined;
  const model = own ?? open.model;
  const connection = await model.connect(pick(options, ["signal", "onEvent"]));
  connection.close();
  return { ...open, model, traits: connection.traits, close: async () => own?.close() };
}

/** How a verifier reaches a model by name. `engine` is for any embedded model that it starts. */
export function modelSource(names: ModelNames, engine: EngineOptions = {}): ModelSource {
  return async (name, place) => {
    const usual = names(name);
    const named = place === "embedded" && usual.baseUrl !== undefined ? { name, model: usual.model } : usual;
    const model = await modelFor(named.model, named, engine);
    return { model, id: identityOf(named), ...pick(named, ["prices", "sampling"]) };
  };
}
