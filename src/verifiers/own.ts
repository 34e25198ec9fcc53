/** The user's own verifier: a function, or a module whose default export is one. */
import { importFunction } from "../core/import-default.js";
import type { Verifier } from "../core/verifier.js";
import { identity } from "./identity.js";
import type { StepVerifier } from "./model-source.js";

export function functionVerifier(verify: StepVerifier): Verifier {
  return {
    // A function that is written in place takes the name of its property.
    name: verify.name === "" || verify.name === "verifier" ? "function" : verify.name,
    id: identity("function", String(verify)),
    open: () => ({ score: async ({ question, steps }) => verify({ question, steps: steps.map(({ text }) => text) }) }),
  };
}

export async function moduleVerifier(path: string): Promise<Verifier> {
  const example = "({ question, steps }) => steps.map(() => 0.5)";
  const { hash, exported } = await importFunction<StepVerifier>(path, "verifier", example);
  return { ...functionVerifier(exported), name: path, id: identity("module", hash) };
}
