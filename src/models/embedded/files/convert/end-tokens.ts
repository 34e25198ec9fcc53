import type { GgufMetadata } from "../gguf/write-header.js";
import type { ModelFiles } from "../types.js";
import { cannotConvert } from "./cannot-convert.js";

/** Tokens at which llama.cpp ends a reply whatever the GGUF says. */
const KNOWN_BY_TEXT = new Set([
  "<|endoftext|>",
  "<|end_of_text|>",
  "<|eot_id|>",
  "<|eom_id|>",
  "<|im_end|>",
  "<end_of_turn>",
  "</s>",
]);

/** A GGUF has three places for a token that ends a reply. The first of `ids` is the chat template's `eos_token`. */
export function endTokenMetadata(source: ModelFiles, ids: readonly number[], tokens: readonly string[]): GgufMetadata {
  const [main, ...others] = new Set(ids);
  if (main === undefined) throw cannotConvert(source, "it names no end-of-text token");
  const [second, third, ...rest] = others.filter((id) => !KNOWN_BY_TEXT.has(tokens[id] ?? ""));
  if (rest.length > 0) throw cannotConvert(source, "it has more end-of-text tokens than a GGUF can name");
  return {
    "tokenizer.ggml.eos_token_id": { uint32: main },
    "tokenizer.ggml.eot_token_id": second === undefined ? undefined : { uint32: second },
    "tokenizer.ggml.eom_token_id": third === undefined ? undefined : { uint32: third },
  };
}
