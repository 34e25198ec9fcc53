/** `loadModel()` and `loadVerifier()`: for a program that wants one opened now, and kept for many calls. */

import type { EngineOptions } from "../models/embedded/launch.js";
import type { ServerOptions } from "../models/remote/options.js";
import { checkOptions } from "../options/row.js";
import type { ConnectOptions } from "../runtime/model.js";
import { InputError } from "../support/errors.js";
import { pick } from "../support/pick.js";
import { handleFor, type LoadedVerifier, type ModelHandle, verifierFor, verifierHandle } from "./handles.js";
import { loadNamed, modelSource } from "./models.js";
import { bareNames, libraryModel } from "./named-model.js";
import { checkHasServer } from "./options/conflicts.js";
import { ENGINE_ROWS, SERVER_ROWS } from "./options/model-rows.js";
import { OPTIONS } from "./options/table.js";

export interface LoadedModel extends ModelHandle {
  /** Stops the engine and frees its memory, or closes the connections to its server. A program need not call it in order to exit. */
  close(): Promise<void>;
}

export interface LoadOptions extends EngineOptions, ServerOptions, ConnectOptions {}

/**
 * Loads a model now, on an engine of its own, with the device, threads or cache size that you choose. With
 * `baseUrl` it reaches the server now instead.
 */
export async function loadModel(name?: string, options: LoadOptions = {}): Promise<LoadedModel> {
  if (typeof name !== "string" && name !== undefined) {
    throw new InputError("bad-option", "loadModel() takes a model's name, then options.");
  }
  checkOptions({ ...ENGINE_ROWS, ...SERVER_ROWS, ...pick(OPTIONS, ["signal", "onEvent"]) }, options);
  checkHasServer(options);
  const named = libraryModel(name, options);
  const { model, traits, close } = await loadNamed(named, options);
  return handleFor(model, { name: named.name || traits.name, close });
}

/** Reads a verifier once, for many calls. With `baseUrl`, its model is on that server and not the generator's. */
export async function loadVerifier(spec: string, server: ServerOptions = {}): Promise<LoadedVerifier> {
  if (typeof spec !== "string") throw new InputError("bad-option", "loadVerifier() takes a spec, then options.");
  checkOptions(SERVER_ROWS, server);
  checkHasServer(server);
  return verifierHandle(await verifierFor(spec, modelSource(bareNames(server))));
}
