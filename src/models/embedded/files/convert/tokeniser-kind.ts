/** llama.cpp has a fixed set of tokenisers, chosen by name. These schemas describe the ones that a GGUF can name. */
import { z } from "zod";
import type { ModelFiles } from "../types.js";
import { cannotConvert } from "./cannot-convert.js";

/** The stages of tokenizer.json that decide how text is cut up. */
export interface TokeniserStages {
  normalizer?: unknown;
  pre_tokenizer?: unknown;
  post_processor?: unknown;
  decoder?: unknown;
  model: Record<string, unknown>;
}

export interface TokeniserKind {
  /** The value of `tokenizer.ggml.pre`. */
  name: string;
  /** The Unicode normal form that text is given first. */
  normaliser?: "NFC";
  /** The tokens that are put around every text. */
  addedStart?: string;
  addedEnd?: string;
}

const LLAMA_3_PATTERN = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
/** Qwen takes digits one at a time. */
const QWEN_PATTERN = LLAMA_3_PATTERN.replace("{1,3}", "");

const byteLevel = z.object({ type: z.literal("ByteLevel") });
const unprefixed = byteLevel.extend({ add_prefix_space: z.literal(false) });
const gpt2Words = unprefixed.extend({ use_regex: z.literal(true).optional() });
const singleDigits = z.object({ type: z.literal("Digits"), individual_digits: z.literal(true) });
const wordsOf = (pattern: string): z.ZodType =>
  z.tuple([
    z.object({
      type: z.literal("Split"),
      pattern: z.object({ Regex: z.literal(pattern) }),
      behavior: z.literal("Isolated"),
      invert: z.literal(false).optional(),
    }),
    unprefixed.extend({ use_regex: z.literal(false) }),
  ]);

/** `ignoresMerges`: a word that is itself a token is taken whole, whatever the merges would make of it. */
const KINDS = [
  { name: "gpt-2", steps: z.tuple([gpt2Words]), ignoresMerges: false },
  { name: "smollm", steps: z.tuple([singleDigits, gpt2Words]), ignoresMerges: false },
  { name: "llama-bpe", steps: wordsOf(LLAMA_3_PATTERN), ignoresMerges: true },
  { name: "smaug-bpe", steps: wordsOf(LLAMA_3_PATTERN), ignoresMerges: false },
  { name: "qwen2", steps: wordsOf(QWEN_PATTERN), ignoresMerges: false },
];

const nfc = z.object({ type: z.literal("NFC") });

const plainBpe = z.object({
  type: z.literal("BPE").optional(),
  dropout: z.literal(0).nullish(),
  byte_fallback: z.literal(false).nullish(),
  continuing_subword_prefix: z.literal("").nullish(),
  end_of_word_suffix: z.literal("").nullish(),
});

const text = z.object({ Sequence: z.object({}) }).transform(() => undefined);
const special = z.object({ SpecialToken: z.object({ id: z.string() }) }).transform((piece) => piece.SpecialToken.id);
const template = z.object({ type: z.literal("TemplateProcessing"), single: z.array(z.union([text, special])) });

/** A stage as a flat list of steps: it may be null, one step, or a sequence of them under `key`. */
function stepsOf(stage: unknown, key: string): unknown[] {
  if (stage === null || stage === undefined) return [];
  const inner = z.looseObject({ type: z.literal("Sequence") }).safeParse(stage).data?.[key];
  return Array.isArray(inner) ? inner.flatMap((step) => stepsOf(step, key)) : [stage];
}

function addedTokens(postProcessor: unknown): Omit<TokeniserKind, "name"> | undefined {
  // As a post-processor, ByteLevel changes only offsets.
  const steps = stepsOf(postProcessor, "processors").filter((step) => !byteLevel.safeParse(step).success);
  if (steps.length === 0) return {};
  const pieces = z.tuple([template]).safeParse(steps).data?.[0].single ?? [];
  const at = pieces.indexOf(undefined);
  if (at < 0 || at > 1 || at !== pieces.lastIndexOf(undefined) || pieces.length > at + 2) return undefined;
  return { addedStart: pieces[at - 1], addedEnd: pieces[at + 1] };
}

export function recogniseTokeniser(source: ModelFiles, stages: TokeniserStages): TokeniserKind {
  const refuse = (reason: string): Error => cannotConvert(source, `its tokeniser ${reason}`);
  if (stages.model.byte_fallback === true) throw refuse("is of the SentencePiece kind");
  const decodesBytes = z.array(byteLevel).max(1).safeParse(stepsOf(stages.decoder, "decoders")).success;
  if (!plainBpe.safeParse(stages.model).success || !decodesBytes) throw refuse("is not byte-level BPE");
  const normalisers = z.array(nfc).safeParse(stepsOf(stages.normalizer, "normalizers")).data;
  if (normalisers === undefined) throw refuse("normalises text in a way other than NFC");

  const steps = stepsOf(stages.pre_tokenizer, "pretokenizers");
  const ignoresMerges = stages.model.ignore_merges === true;
  const kind = KINDS.find((known) => known.ignoresMerges === ignoresMerges && known.steps.safeParse(steps).success);
  if (kind === undefined) throw refuse("splits text in a way that is not SmolLM's, Llama 3's, Qwen's or GPT-2's");
  const added = addedTokens(stages.post_processor);
  if (added === undefined) throw refuse("adds tokens around the text in an unknown way");
  return { name: kind.name, normaliser: normalisers[0]?.type, ...added };
}
