import type { ServerOptions } from "../models/remote/options.js";
import type { ConnectOptions } from "../runtime/model.js";
import type { Verifier } from "../runtime/verifier.js";
import { InputError } from "../support/errors.js";
import type { ModelSource, StepVerifier } from "../verifiers/model-source.js";
import { checkServerOptions } from "./check.js";
import { bareNames, modelSource } from "./named-model.js";

/** A verifier to pass to `solve()`. What is behind it is internal. */
export interface LoadedVerifier {
  readonly name: string;
}

export type VerifierChoice = string | StepVerifier | LoadedVerifier;

const behindHandle = new WeakMap<LoadedVerifier, Verifier>();

export async function verifierFor(
  choice: VerifierChoice,
  models: ModelSource,
  watch?: ConnectOptions,
): Promise<Verifier> {
  if (typeof choice !== "object") return (await import("../verifiers/open.js")).openVerifier(choice, models, watch);
  const verifier = behindHandle.get(choice);
  if (verifier) return verifier;
  throw new InputError("bad-option", "verifier must be a spec, a function, or come from await loadVerifier().");
}

export async function verifierHandle(
  choice: VerifierChoice,
  models: ModelSource,
  watch?: ConnectOptions,
): Promise<LoadedVerifier> {
  const verifier = await verifierFor(choice, models, watch);
  const handle = { name: verifier.name };
  behindHandle.set(handle, verifier);
  return handle;
}

/** Reads a verifier once, for many calls. With `baseUrl`, its model is on that server and not the generator's. */
export async function loadVerifier(spec: string, server: ServerOptions = {}): Promise<LoadedVerifier> {
  if (typeof spec !== "string") throw new InputError("bad-option", "loadVerifier() takes a spec, then options.");
  checkServerOptions(server);
  return verifierHandle(spec, modelSource(bareNames(server)));
}
