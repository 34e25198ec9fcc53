import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { z } from "zod";
import { checkJson, readJson, readText } from "../json-file.js";
import type { ModelFiles } from "../types.js";
import { cannotConvert } from "./cannot-convert.js";
import { recogniseTokeniser, type TokeniserKind } from "./tokeniser-kind.js";

export const TOKENISER = "tokenizer.json";

const addedTokenSchema = z.object({
  content: z.string(),
  special: z.boolean().optional(),
  lstrip: z.boolean().optional(),
  rstrip: z.boolean().optional(),
  single_word: z.boolean().optional(),
});
export type AddedToken = z.infer<typeof addedTokenSchema> & { id: number };

const stagesSchema = z.object({
  normalizer: z.unknown().optional(),
  pre_tokenizer: z.unknown().optional(),
  post_processor: z.unknown().optional(),
  decoder: z.unknown().optional(),
  model: z.looseObject({}),
  added_tokens: z.array(addedTokenSchema.extend({ id: z.number().int().min(0) })).default([]),
});

const isId = (id: unknown): boolean => typeof id === "number" && Number.isInteger(id) && id >= 0;
const isMerge = (merge: unknown): boolean =>
  typeof merge === "string" ||
  (Array.isArray(merge) && merge.length === 2 && merge.every((half) => typeof half === "string"));

// Checked in place: zod's own record would copy every entry, and would drop a token spelt "__proto__".
const bpeSchema = z.object({
  vocab: z.custom<Record<string, number>>((vocab) => vocab instanceof Object && Object.values(vocab).every(isId)),
  merges: z.custom<(string | [string, string])[]>((merges) => Array.isArray(merges) && merges.every(isMerge)),
});

const tokenText = z.union([z.string(), addedTokenSchema.transform((token) => token.content)]).nullish();
const namedTokensSchema = z.object({ bos_token: tokenText, eos_token: tokenText });

const settingsSchema = namedTokensSchema.extend({
  add_prefix_space: z.boolean().nullish(),
  added_tokens_decoder: z.record(z.string().regex(/^\d+$/), addedTokenSchema).default({}),
  chat_template: z.union([z.string(), z.array(z.object({ name: z.string(), template: z.string() }))]).nullish(),
});

/** What a model's several tokeniser files say, put together. */
export interface Tokeniser {
  kind: TokeniserKind;
  vocabulary: Record<string, number>;
  /** Each is two tokens with a space between. */
  merges: string[];
  addedTokens: AddedToken[];
  startToken?: string;
  endToken?: string;
  /** By name; the usual one is "default". */
  chatTemplates: Map<string, string>;
}

export async function readTokeniser(source: ModelFiles): Promise<Tokeniser> {
  const stages = await readJson(source, TOKENISER, stagesSchema);
  if (stages === undefined) {
    const isSentencePiece = source.files.has("tokenizer.model");
    throw cannotConvert(source, isSentencePiece ? "its tokeniser is SentencePiece" : `it has no ${TOKENISER}`);
  }
  const kind = recogniseTokeniser(source, stages);
  await yieldToEventLoop();
  const { vocab, merges } = checkJson(source, TOKENISER, stages.model, bpeSchema);

  const settings = (await readJson(source, "tokenizer_config.json", settingsSchema)) ?? settingsSchema.parse({});
  if (settings.add_prefix_space) throw cannotConvert(source, "its tokeniser puts a space before the text");
  const older = await readJson(source, "special_tokens_map.json", namedTokensSchema);

  const stated = settings.chat_template ?? [];
  const templates = typeof stated === "string" ? [{ name: "default", template: stated }] : stated;
  const chatTemplates = new Map(templates.map(({ name, template }) => [name, template]));
  const templateFile = await readText(source, "chat_template.jinja");
  if (templateFile !== undefined) chatTemplates.set("default", templateFile);

  const addedLater = Object.entries(settings.added_tokens_decoder).map(([id, token]) => ({ ...token, id: Number(id) }));
  return {
    kind,
    vocabulary: vocab,
    merges: merges.map((merge) => (typeof merge === "string" ? merge : merge.join(" "))),
    addedTokens: [...stages.added_tokens, ...addedLater],
    startToken: settings.bos_token ?? older?.bos_token ?? undefined,
    endToken: settings.eos_token ?? older?.eos_token ?? undefined,
    chatTemplates,
  };
}
