/** The user's own verifier: a function, or a module whose default export is one. */

import type { Verifier } from "../runtime/verifier.js";
import { importFunction } from "../support/import-default.js";
import { functionSuffix, identity } from "./identity.js";
import type { StepVerifier } from "./model-source.js";

/** A verifier's scores follow from what it is given, so one function keeps its id for as long as it lives. */
const suffixes = new WeakMap<StepVerifier, string>();

export function functionVerifier(verify: StepVerifier): Verifier {
  const suffix = ("cacheKey" in verify ? undefined : suffixes.get(verify)) ?? functionSuffix(verify);
  suffixes.set(verify, suffix);
  return {
    // A function that is written in place takes the name of its property.
    name: verify.name === "" || verify.name === "verifier" ? "function" : verify.name,
    id: identity("function", String(verify)) + suffix,
    open: () => ({ score: async ({ question, steps }) => verify({ question, steps: steps.map(({ text }) => text) }) }),
  };
}

export async function moduleVerifier(path: string): Promise<Verifier> {
  const example = "({ question, steps }) => steps.map(() => 0.5)";
  const { hash, exported } = await importFunction<StepVerifier>(path, "verifier", example);
  return { ...functionVerifier(exported), name: path, id: identity("module", hash) };
}
