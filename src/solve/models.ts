import { InputError } from "../core/errors.js";
import type { ConnectOptions, Model } from "../core/model.js";
import type { EngineOptions } from "../models/local/launch.js";
import type { LocalModel } from "../models/local/local-model.js";
import { checkEngineOptions } from "./check.js";
import { DEFAULT_MODEL } from "./defaults.js";

/** A model to pass to `solve()`. What is behind it is internal. */
export interface ModelHandle {
  readonly name: string;
}

export interface LoadedModel extends ModelHandle {
  /** Stops the engine and frees its memory. A program need not call it in order to exit. */
  close(): Promise<void>;
}

export interface LoadOptions extends EngineOptions, ConnectOptions {}

const IDLE_SECONDS = 300;
const behindHandle = new WeakMap<ModelHandle, Model>();
const byName = new Map<string, LocalModel>();

export function handleFor<Handle extends ModelHandle>(model: Model, handle: Handle): Handle {
  behindHandle.set(handle, model);
  return handle;
}

/** Calls that name the same model share one engine, and so one batch and one cache. */
export async function modelFor(choice: string | ModelHandle = DEFAULT_MODEL): Promise<Model> {
  if (typeof choice !== "string") {
    const model = behindHandle.get(choice);
    if (model) return model;
    throw new InputError("bad-option", "model must be a name, or come from await loadModel() or scriptedModel().");
  }
  const { LocalModel } = await import("../models/local/local-model.js");
  const model = byName.get(choice) ?? new LocalModel(choice, {}, IDLE_SECONDS);
  byName.set(choice, model);
  return model;
}

/** Loads a model now, on an engine of its own. Use it to choose the device, the threads or the cache's size. */
export async function loadModel(name: string = DEFAULT_MODEL, options: LoadOptions = {}): Promise<LoadedModel> {
  const { signal, onEvent, ...engineOptions } = options;
  if (typeof name !== "string") throw new InputError("bad-option", "loadModel() takes a model's name, then options.");
  checkEngineOptions(engineOptions);
  const { LocalModel } = await import("../models/local/local-model.js");
  const model = new LocalModel(name, engineOptions);
  (await model.connect({ signal, onEvent })).close();
  return handleFor(model, { name, close: () => model.close() });
}
