/** The user's own verifier: a function, or a module whose default export is one. */
import { InputError } from "../core/errors.js";
import { importDefault } from "../core/import-default.js";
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
  const { hash, exported } = await importDefault(path, "verifier");
  if (typeof exported !== "function") {
    const fix = "Write: export default ({ question, steps }) => steps.map(() => 0.5)";
    throw new InputError("bad-option", `The verifier ${path} has no function as its default export. ${fix}`);
  }
  return { ...functionVerifier(exported as StepVerifier), name: path, id: identity("module", hash) };
}
