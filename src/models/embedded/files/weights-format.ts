import { InputError } from "../../../support/errors.js";
import { cannotConvert } from "./convert/cannot-convert.js";
import { SHARD_INDEX, SINGLE_FILE } from "./convert/safetensors.js";
import { ggufChoices, matchingChoices } from "./gguf/choose.js";
import type { ModelFiles } from "./types.js";

/** Which of a source's weights to use. A GGUF that fits wins, as it needs no conversion. */
export function weightsFormat(source: ModelFiles, variant: string | undefined): "gguf" | "safetensors" {
  const choices = ggufChoices(source);
  if (matchingChoices(choices, variant).length > 0) return "gguf";
  if (source.files.has(SINGLE_FILE) || source.files.has(SHARD_INDEX)) return "safetensors";
  // Choosing among them fails with a list of what there is.
  if (choices.length > 0) return "gguf";

  const has = (pattern: RegExp): boolean => [...source.files.keys()].some((path) => pattern.test(path));
  if (source.files.has("adapter_config.json")) throw cannotConvert(source, "it is an adapter, not a whole model");
  if (has(/^[^/]+\.safetensors$/)) throw cannotConvert(source, `it has neither ${SINGLE_FILE} nor ${SHARD_INDEX}`);
  if (has(/^[^/]+\.(bin|pth?)$/)) throw cannotConvert(source, "its weights are PyTorch files, not safetensors");
  throw new InputError("bad-model", `${source.label} holds no model. It needs a .gguf file or ${SINGLE_FILE}.`);
}
