/** The commands under `thinkfold verifier`. */
import type { Command } from "commander";

export function addVerifier(program: Command, _interruptible: () => AbortSignal): void {
  program.command("verifier").description("train a step verifier, or measure one");
}
