import { InputError } from "../core/errors.js";
import type { Verifier } from "../core/verifier.js";
import type { ModelSource, StepVerifier } from "./model-source.js";

export async function openVerifier(spec: string | StepVerifier, _models: ModelSource): Promise<Verifier> {
  if (typeof spec === "string") throw new InputError("unsupported", "Only a function can be a verifier yet.");
  return {
    name: spec.name || "function",
    id: String(spec),
    open: () => ({ score: async ({ question, steps }) => spec({ question, steps: steps.map(({ text }) => text) }) }),
  };
}
