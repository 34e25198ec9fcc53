import { InputError } from "../../../../support/errors.js";
import type { ModelFiles } from "../types.js";

/** For a sound model that would not come out of conversion exactly as it went in. */
export function cannotConvert(source: ModelFiles, reason: string): InputError {
  const fix = "Use a GGUF of it: a .gguf file, or a repository whose name ends in -GGUF.";
  return new InputError("unsupported", `Cannot convert ${source.label}: ${reason}. ${fix}`);
}
