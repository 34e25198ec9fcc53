export const TINY_CHAT_TEMPLATE =
  "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}" +
  "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";

export const SPECIAL_TOKENS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"];
const MERGES = ["Ġ t", "h e", "Ġt he", "i n", "e r", "Ġ a", "1 2", "Ċ Ċ"];

export const byteLevel = (useRegex = true) => ({
  type: "ByteLevel",
  add_prefix_space: false,
  trim_offsets: true,
  use_regex: useRegex,
});

const llama3Split = {
  type: "Split",
  pattern: {
    Regex: String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`,
  },
  behavior: "Isolated",
  invert: false,
};

const qwenSplit = {
  ...llama3Split,
  pattern: {
    Regex: String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`,
  },
};

const STAGES = {
  smollm: {
    pre_tokenizer: { type: "Sequence", pretokenizers: [{ type: "Digits", individual_digits: true }, byteLevel()] },
    post_processor: null,
  },
  "gpt-2": { pre_tokenizer: byteLevel(), post_processor: byteLevel() },
  qwen2: {
    normalizer: { type: "NFC" },
    pre_tokenizer: { type: "Sequence", pretokenizers: [qwenSplit, byteLevel(false)] },
    post_processor: byteLevel(false),
  },
  "llama-bpe": {
    pre_tokenizer: { type: "Sequence", pretokenizers: [llama3Split, byteLevel(false)] },
    post_processor: {
      type: "Sequence",
      processors: [
        byteLevel(),
        {
          type: "TemplateProcessing",
          single: [{ SpecialToken: { id: "<|endoftext|>", type_id: 0 } }, { Sequence: { id: "A", type_id: 0 } }],
          pair: [{ Sequence: { id: "A", type_id: 0 } }, { Sequence: { id: "B", type_id: 1 } }],
          special_tokens: { "<|endoftext|>": { id: "<|endoftext|>", ids: [0], tokens: ["<|endoftext|>"] } },
        },
      ],
    },
  },
};

export type TinyTokeniserKind = keyof typeof STAGES;

/** Byte-level BPE spells each byte as a visible character; the invisible ones get code points from 256 up. */
function byteTokens(): string[] {
  let next = 256;
  return Array.from({ length: 256 }, (_, byte) => {
    const visible = (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
    return String.fromCodePoint(visible ? byte : next++);
  });
}

/** Ids 0 to 2 are the special tokens, 3 to 258 the bytes in order, and 259 to 266 the merges. */
export const TINY_TOKENS = [...SPECIAL_TOKENS, ...byteTokens(), ...MERGES.map((merge) => merge.replace(" ", ""))];

/** The content of a tokenizer.json. */
export function tinyTokeniser(kind: TinyTokeniserKind = "smollm") {
  const flags = { single_word: false, lstrip: false, rstrip: false, normalized: false, special: true };
  return {
    version: "1.0",
    added_tokens: SPECIAL_TOKENS.map((content, id) => ({ id, content, ...flags })),
    normalizer: null,
    ...STAGES[kind],
    decoder: byteLevel(),
    model: {
      type: "BPE",
      byte_fallback: false,
      ignore_merges: kind === "llama-bpe",
      vocab: Object.fromEntries(TINY_TOKENS.map((token, id) => [token, id])),
      merges: MERGES,
    },
  };
}
