import { quote } from "../../../../support/suggest.js";
import { NORMALISER_KEY } from "../gguf/format.js";
import type { GgufMetadata } from "../gguf/write-header.js";
import { damaged } from "../json-file.js";
import type { ModelFiles } from "../types.js";
import { cannotConvert } from "./cannot-convert.js";
import type { ModelConfig } from "./config.js";
import { endTokenMetadata } from "./end-tokens.js";
import { TOKENISER, type Tokeniser } from "./tokeniser-files.js";

const TOKEN_TYPE = { normal: 1, control: 3, userDefined: 4, unused: 5 } as const;

function tokenTable(source: ModelFiles, tokeniser: Tokeniser, size: number): { tokens: string[]; types: number[] } {
  // Embeddings are often padded past the last token, and llama.cpp wants a distinct text for every row.
  const tokens = Array.from({ length: size }, (_, id) => `[PAD${id}]`);
  const types = new Array<number>(size).fill(TOKEN_TYPE.unused);
  const set = (id: number, text: string, type: number): void => {
    if (id >= size) throw cannotConvert(source, `its token ${quote(text)} has no row in the model's embeddings`);
    tokens[id] = text;
    types[id] = type;
  };
  for (const [text, id] of Object.entries(tokeniser.vocabulary)) set(id, text, TOKEN_TYPE.normal);
  for (const token of tokeniser.addedTokens) {
    if (token.lstrip || token.rstrip || token.single_word) {
      throw cannotConvert(source, `its token ${quote(token.content)} depends on the spaces around it`);
    }
    set(token.id, token.content, token.special ? TOKEN_TYPE.control : TOKEN_TYPE.userDefined);
  }
  // llama.cpp aborts on this.
  if (new Set(tokens).size < size) throw damaged(source, TOKENISER, "gives one token two ids");
  return { tokens, types };
}

/** `generationEndIds` are those of generation_config.json. */
export function tokeniserMetadata(
  source: ModelFiles,
  tokeniser: Tokeniser,
  config: ModelConfig,
  generationEndIds: readonly number[],
): GgufMetadata {
  const { tokens, types } = tokenTable(source, tokeniser, config.vocabularySize);
  const { name, normaliser, addedStart, addedEnd } = tokeniser.kind;
  const idOf = (text: string | undefined): number | undefined => (text === undefined ? text : tokens.indexOf(text));
  const isToken = (id: number | undefined): id is number => id !== undefined && tokens[id] !== undefined;
  if ([addedStart, addedEnd].some((text) => idOf(text) === -1))
    throw damaged(source, TOKENISER, "adds an unknown token");

  // As in transformers, config.json counts only without generation_config.json: fine-tunes leave stale ids in it.
  const statedEndIds = generationEndIds.length > 0 ? generationEndIds : config.endIds;
  const endIds = [idOf(addedEnd), idOf(tokeniser.endToken), ...statedEndIds].filter(isToken);
  // With none stated, llama.cpp would take token 11 for the start token.
  const startId = [idOf(addedStart), idOf(tokeniser.startToken), config.startId, ...endIds].find(isToken);

  const metadata: GgufMetadata = {
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": name,
    "tokenizer.ggml.tokens": tokens,
    "tokenizer.ggml.token_type": { int32s: types },
    "tokenizer.ggml.merges": tokeniser.merges,
    "tokenizer.ggml.bos_token_id": startId === undefined ? undefined : { uint32: startId },
    ...endTokenMetadata(source, endIds, tokens),
    "tokenizer.ggml.add_bos_token": addedStart !== undefined,
    "tokenizer.ggml.add_eos_token": addedEnd !== undefined,
    "tokenizer.ggml.add_space_prefix": false,
    [NORMALISER_KEY]: normaliser,
  };
  for (const [templateName, template] of tokeniser.chatTemplates) {
    metadata[`tokenizer.chat_template${templateName === "default" ? "" : `.${templateName}`}`] = template;
  }
  return metadata;
}
