/** Users hold a loaded model or verifier by a handle that shows only its name, so what is behind it can change. */

import type { ConnectOptions, Model } from "../runtime/model.js";
import type { Verifier } from "../runtime/verifier.js";
import { badOption } from "../support/errors.js";
import type { ModelSource, StepVerifier } from "../verifiers/model-source.js";

/** A model to pass to `solve()`. What is behind it is internal. */
export interface ModelHandle {
  readonly name: string;
}

/** A verifier to pass to `solve()`. What is behind it is internal. */
export interface LoadedVerifier {
  readonly name: string;
}

export type VerifierChoice = string | StepVerifier | LoadedVerifier;

const models = new WeakMap<ModelHandle, Model>();
const verifiers = new WeakMap<LoadedVerifier, Verifier>();

export function handleFor<Handle extends ModelHandle>(model: Model, handle: Handle): Handle {
  models.set(handle, model);
  return handle;
}

export function modelBehind(handle: ModelHandle): Model {
  const model = models.get(handle);
  if (model) return model;
  throw badOption("model", "model must be a name, or come from await loadModel() or scriptedModel().");
}

export function verifierHandle(verifier: Verifier): LoadedVerifier {
  const handle = { name: verifier.name };
  verifiers.set(handle, verifier);
  return handle;
}

export async function verifierFor(
  choice: VerifierChoice,
  source: ModelSource,
  watch?: ConnectOptions,
): Promise<Verifier> {
  if (typeof choice !== "object") return (await import("../verifiers/open.js")).openVerifier(choice, source, watch);
  const verifier = verifiers.get(choice);
  if (verifier) return verifier;
  throw badOption("verifier", "verifier must be a spec, a function, or come from await loadVerifier().");
}
