import type { EngineOptions } from "../models/embedded/launch.js";
import { SERVER_OPTIONS, type ServerOptions } from "../models/remote/options.js";
import type { ConnectOptions, Model } from "../runtime/model.js";
import { InputError } from "../support/errors.js";
import { pick } from "../support/pick.js";
import { checkAgainst, checkHasServer, ENGINE_RULES, SERVER_RULES } from "./check.js";
import { DEFAULT_MODEL, isDefaultModel } from "./defaults.js";

/** A model to pass to `solve()`. What is behind it is internal. */
export interface ModelHandle {
  readonly name: string;
}

export interface LoadedModel extends ModelHandle {
  /** Stops the engine and frees its memory, or closes the connections to its server. A program need not call it in order to exit. */
  close(): Promise<void>;
}

export interface LoadOptions extends EngineOptions, ServerOptions, ConnectOptions {}

export const ENGINE_OPTIONS = ["device", "threads", "cacheTokens"] as const;

const IDLE_SECONDS = 300;
const behindHandle = new WeakMap<ModelHandle, Model>();
const MAX_SHARED = 256;
const shared = new Map<string, Promise<Model>>();

export function handleFor<Handle extends ModelHandle>(model: Model, handle: Handle): Handle {
  behindHandle.set(handle, model);
  return handle;
}

type Closable = Model & { close(): Promise<void> };

async function create(
  name: string | undefined,
  server: ServerOptions,
  engine: EngineOptions,
  idleSeconds?: number,
): Promise<Closable> {
  const embedded = async (model: string, thinksOnRequest: boolean): Promise<Closable> =>
    new (await import("../models/embedded/embedded-model.js")).EmbeddedModel(
      model,
      { ...engine, thinksOnRequest },
      idleSeconds,
    );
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
  if (typeof choice === "object") {
    const model = behindHandle.get(choice);
    if (model) return Promise.resolve(model);
    const message = "model must be a name, or come from await loadModel() or scriptedModel().";
    return Promise.reject(new InputError("bad-option", message));
  }
  const settings = [pick(server, SERVER_OPTIONS), pick(engine, ENGINE_OPTIONS)] as const;
  const key = JSON.stringify([choice ?? (server.baseUrl === undefined ? DEFAULT_MODEL : ""), settings]);
  const model = shared.get(key) ?? create(choice, ...settings, IDLE_SECONDS);
  // A program that gives each call a key of its own must not grow without end. An unused model frees itself.
  shared.delete(key);
  shared.set(key, model);
  if (shared.size > MAX_SHARED) shared.delete(shared.keys().next().value as string);
  return model;
}

/**
 * Loads a model now, on an engine of its own, with the device, threads or cache size that you choose. With
 * `baseUrl` it reaches the server now instead.
 */
export async function loadModel(name?: string, options: LoadOptions = {}): Promise<LoadedModel> {
  const { signal, onEvent, ...settings } = options;
  if (typeof name !== "string" && name !== undefined) {
    throw new InputError("bad-option", "loadModel() takes a model's name, then options.");
  }
  checkAgainst({ ...ENGINE_RULES, ...SERVER_RULES }, settings, String);
  checkHasServer(settings);
  const model = await create(name, pick(settings, SERVER_OPTIONS), pick(settings, ENGINE_OPTIONS));
  const connection = await model.connect({ signal, onEvent });
  connection.close();
  const usualName = settings.baseUrl === undefined ? DEFAULT_MODEL : connection.traits.name;
  return handleFor(model, { name: name || usualName, close: () => model.close() });
}
