/** The commands under `thinkfold verifier`. */
import type { Command } from "commander";
import { addVerifierEval } from "./verifier-eval-program.js";

export function addVerifier(program: Command, interruptible: () => AbortSignal): void {
  const verifier = program.command("verifier").description("train a step verifier, or measure one");
  addVerifierEval(verifier, interruptible);
}
