/** How a family of models marks its thought off from its reply. */
export interface ThinkingFormat {
  open: string;
  close: string;
  /** What the model itself writes to begin a thought and to end one, white space included. */
  opening: string;
  closing: string;
  /** Markup that is neither thought nor reply. */
  framing?: RegExp;
  /** Markup that the model writes around its reply. */
  replyMarks?: readonly string[];
}

export const THINK_TAGS: ThinkingFormat = {
  open: "<think>",
  close: "</think>",
  opening: "<think>\n",
  closing: "\n</think>\n\n",
};

const tags = (open: string, close: string): ThinkingFormat => ({ open, close, opening: open, closing: close });

/** Those of DeepSeek, Qwen and GLM, then Magistral, Kimi-VL, Seed-OSS, MiniMax M3 and Hy3. */
const FAMILY_TAGS = [
  THINK_TAGS,
  tags("[THINK]", "[/THINK]"),
  tags("◁think▷", "◁/think▷"),
  tags("<seed:think>", "</seed:think>"),
  tags("<mm:think>", "</mm:think>"),
  tags("<think:opensource>", "</think:opensource>"),
];

/** gpt-oss thinks in one or more messages of the analysis channel and replies in the final channel. */
export const CHANNELS: ThinkingFormat = {
  open: "<|channel|>analysis",
  close: "<|channel|>final<|message|>",
  opening: "<|channel|>analysis<|message|>",
  closing: "<|end|><|start|>assistant<|channel|>final<|message|>",
  framing: /<\|start\|>assistant|<\|channel\|>\w*|<\|(?:message|end|return)\|>/g,
};

/** Gemma 4 may repeat its closing tag, or a whole empty thought, after the reply. */
export const THOUGHT_CHANNEL: ThinkingFormat = {
  open: "<|channel>thought",
  close: "<channel|>",
  opening: "<|channel>thought\n",
  closing: "<channel|>",
  replyMarks: ["<|channel>thought\n", "<channel|>"],
};

const KIMI_K3_ELEMENTS: ThinkingFormat = {
  open: "<|open|>think<|sep|>",
  close: "<|open|>response<|sep|>",
  opening: "<|open|>think<|sep|>",
  closing: "<|close|>think<|sep|><|open|>response<|sep|>",
  framing: /<\|close\|>think<\|sep\|>/g,
  replyMarks: ["<|close|>response<|sep|>", "<|close|>message<|sep|>"],
};

const COHERE_TAGS: ThinkingFormat = {
  ...tags("<|START_THINKING|>", "<|END_THINKING|>"),
  replyMarks: ["<|START_TEXT|>", "<|END_TEXT|>", "<|START_RESPONSE|>", "<|END_RESPONSE|>"],
};

/** Any model might write these words, so they mark a thought only where a template asks for them. */
const APRIEL_HEADINGS: ThinkingFormat = {
  open: "Here are my reasoning steps:",
  close: "[BEGIN FINAL RESPONSE]",
  opening: "Here are my reasoning steps:\n",
  closing: "\n[BEGIN FINAL RESPONSE]\n",
  replyMarks: ["[END FINAL RESPONSE]"],
};

/** What gives these formats away, in a template or in a prompt that it rendered. */
const TELLTALES: [RegExp, ThinkingFormat][] = [
  [/<\|channel>|<\|turn>/, THOUGHT_CHANNEL],
  [/<\|open\|>/, KIMI_K3_ELEMENTS],
  // Cohere's other models use the same tags, but only to plan a tool call.
  [/<\|START_THINKING\|>(?:<\|END_THINKING\|>|$)/, COHERE_TAGS],
  [/\[BEGIN FINAL RESPONSE\]/, APRIEL_HEADINGS],
];

/** Markup that no reply would hold for its reader's sake. */
const NATIVE_FORMATS = [
  ...FAMILY_TAGS,
  CHANNELS,
  THOUGHT_CHANNEL,
  KIMI_K3_ELEMENTS,
  COHERE_TAGS,
  tags("<|begin_of_thought|>", "<|end_of_thought|>"),
];

/** A prompt may ask for these, so they stay in a reply's text, though no answer is taken from inside them. */
const PROMPTED_FORMATS = ["Think", "thinking", "reasoning", "thought", "scratchpad"].flatMap((name) =>
  [name, name.toUpperCase()].map((spelling) => tags(`<${spelling}>`, `</${spelling}>`)),
);

/** How far from a tag the quotes around it are looked for. */
const MAX_QUOTED_LENGTH = 2000;
const MAX_TAGS = 64;

/** The format that a template, or a prompt that it rendered, mentions. `thinkingModeOf` says if the model uses it. */
export function thinkingFormatOf(template: string): ThinkingFormat | undefined {
  if (template.includes("<|channel|>") && template.includes("analysis")) return CHANNELS;
  const told = TELLTALES.find(([telltale]) => telltale.test(template))?.[1];
  return told ?? FAMILY_TAGS.find((format) => template.includes(format.open) || template.includes(format.close));
}

/** After the prompt a thought is already `open`, is `ahead` if the model chooses to open one, or there is `none`. */
export type ThoughtStart = "open" | "ahead" | "none";

/** How a rendered prompt leaves the thought. */
export function thoughtAfter(prompt: string, format: ThinkingFormat): ThoughtStart {
  const end = prompt.trimEnd();
  return end.endsWith(format.opening.trimEnd()) ? "open" : end.endsWith(format.close) ? "none" : "ahead";
}

/** One conversation, as a template renders it when it is not told whether to think, told to, and told not to. */
export interface SwitchRenderings {
  unset: string;
  on: string;
  off: string;
}

export interface ThinkingMode {
  format: ThinkingFormat;
  /** The template leaves thinking off unless it is told otherwise. */
  onRequest: boolean;
  /** Its switch turns thinking off with no empty thought, so none should be added. */
  offIsUnmarked: boolean;
}

/**
 * Undefined for a model that does not think. Some templates mention the tags only to clean earlier turns, and are the
 * same for a family's thinking and instruct models, so there the model's name decides.
 */
export function thinkingModeOf(template: string, rendered: SwitchRenderings, name: string): ThinkingMode | undefined {
  const { unset, on, off } = rendered;
  const shown = thinkingFormatOf(on) ?? thinkingFormatOf(off);
  const format = shown ?? thinkingFormatOf(template);
  const hasSwitch = on !== off;
  if (!format || (!shown && !hasSwitch && /instruct[^/\\]*$/i.test(name))) return undefined;
  return {
    format,
    onRequest: hasSwitch && unset === off,
    offIsUnmarked: hasSwitch && thoughtAfter(off, format) === "ahead",
  };
}

/** Many templates have no switch, so the thought is opened or closed for them. One that is closed stays so. */
export function withThought(prompt: string, format: ThinkingFormat, wanted: ThoughtStart): string {
  const found = thoughtAfter(prompt, format);
  if (found === wanted || found === "none") return prompt;
  if (wanted === "open") return prompt + format.opening;
  if (wanted === "ahead") return prompt.slice(0, prompt.lastIndexOf(format.opening.trimEnd()));
  if (found === "open") return prompt + format.closing;
  return prompt + (format.framing ? format.close : format.opening + format.closing);
}

export interface SplitReply {
  thinking: string;
  reply: string;
  /** The thought has begun and not ended, so there is no reply yet. */
  inThought: boolean;
}

export function withoutMarkup(text: string, format: ThinkingFormat): string {
  const untagged = text.replaceAll(format.open, "").replaceAll(format.close, "");
  return format.framing ? untagged.replace(format.framing, "") : untagged;
}

export function withoutReplyMarks(reply: string, { replyMarks = [] }: ThinkingFormat): string {
  return replyMarks.reduce((text, mark) => text.replaceAll(mark, ""), reply);
}

function positionsOf(tag: string, text: string): number[] {
  const found: number[] = [];
  for (let at = text.indexOf(tag); at >= 0 && found.length < MAX_TAGS; at = text.indexOf(tag, at + 1)) found.push(at);
  return found;
}

/** The quote or backtick that is still open at the end of a text, or the fence. */
function openQuote(text: string): string | undefined {
  if (text.split(/^ {0,8}```/m).length % 2 === 0) return "```";
  const line = text.slice(Math.max(text.lastIndexOf("\n") + 1, text.length - MAX_QUOTED_LENGTH)).replace(/\\./g, "");
  return ['"', "`"].find((quote) => line.split(quote).length % 2 === 0) ?? /(?<!\S{2})'$|[(=]'$/.exec(line)?.[0].at(-1);
}

/** Whether a tag between these two texts is spoken of: in quotes or code, or as a word of a sentence. */
function isMentioned(before: string, after: string): boolean {
  const quote = openQuote(before);
  const rest = after.slice(0, MAX_QUOTED_LENGTH);
  if (quote && (quote === "```" ? after : (rest.split("\n", 1)[0] ?? "")).includes(quote)) return true;
  return /[\p{L}:,] $|[(“‘]$/u.test(before.slice(-2)) && /^(?:[.,;:?!)”’]| \p{Ll}|\s*$)/u.test(rest);
}

/** Where the delimiter that ends the thought stands, or -1. */
function thoughtEnd(text: string, format: ThinkingFormat, isOpen: boolean): number {
  const { open, close } = format;
  if (format.framing) return text.lastIndexOf(close);
  // A closing tag that may also follow the reply ends only a thought that is open, and does so the first time.
  if (format.replyMarks?.includes(close)) return isOpen ? text.indexOf(close) : -1;
  let end = -1;
  for (const at of positionsOf(close, text)) {
    const [before, after] = [text.slice(end < 0 ? 0 : end + close.length, at), text.slice(at + close.length)];
    if (end < 0 && isOpen) {
      // A stray quote in a thought must not hide its end, so only a tag that is itself in quotes is passed over.
      const isQuoted = /(?:^|[\s(:={[])["'`]$/.test(before.slice(-2)) && (after === "" || after[0] === before.at(-1));
      if (!isQuoted) end = at;
    } else if (!before.includes(open) || before.trimStart().startsWith(open)) {
      // What follows may not have been written yet, and a reply that has begun is not taken back lightly.
      const isLiteral = end < 0 ? isMentioned(before, after) : openQuote(before) || /[^\s.!?] $/.test(before.slice(-2));
      if (!isLiteral) end = at;
    }
  }
  return end;
}

/** Takes both tags, the closing tag alone, an unclosed thought, or no tags. A tag that is spoken of is only text. */
export function splitThinking(text: string, format: ThinkingFormat, startsInThought: boolean): SplitReply {
  const tidy = (thought: string): string => withoutMarkup(thought, format).trim();
  const isOpen = startsInThought || text.trimStart().startsWith(format.open);
  const closedAt = thoughtEnd(text, format, isOpen);
  if (closedAt >= 0) {
    const reply = withoutReplyMarks(text.slice(closedAt + format.close.length), format).trimStart();
    return { thinking: tidy(text.slice(0, closedAt)), reply, inThought: false };
  }
  return isOpen
    ? { thinking: tidy(text), reply: "", inThought: true }
    : { thinking: "", reply: withoutReplyMarks(text, format), inThought: false };
}

/** A format that is only guessed at takes no mark out of a text that has no thought in it. */
function splitIfThought(text: string, format: ThinkingFormat): SplitReply {
  const hasThought = text.trimStart().startsWith(format.open) || thoughtEnd(text, format, false) >= 0;
  return hasThought ? splitThinking(text, format, false) : { thinking: "", reply: text, inThought: false };
}

/** Splits the text of a model that is not known to think. A text with no thought is the reply, unchanged. */
export function splitAnyThinking(text: string): SplitReply {
  const splits = NATIVE_FORMATS.map((format) => splitIfThought(text, format));
  return splits.find(({ reply }) => reply !== text) ?? { thinking: "", reply: text, inThought: false };
}

/** A reply without its thoughts, in any family's tags and wherever they stand. One that never ends hides the rest. */
export function afterThinkTags(reply: string): string {
  return [...NATIVE_FORMATS, ...PROMPTED_FORMATS].reduce(withoutThoughts, reply);
}

function withoutThoughts(text: string, format: ThinkingFormat): string {
  const { open, close } = format;
  let rest = splitIfThought(text, format).reply;
  for (const at of positionsOf(open, rest).reverse()) {
    const [before, after] = [rest.slice(0, at), rest.slice(at + open.length)];
    if (isMentioned(before, after)) continue;
    const end = after.indexOf(close);
    rest = end < 0 ? before : `${before}\n${after.slice(end + close.length)}`;
  }
  return rest;
}

/** The delimiter that would end the thought, while that is open or may yet be opened. */
export function thoughtEndOf(text: string, format: ThinkingFormat, start: ThoughtStart): string | undefined {
  const mayOpen = start === "ahead" && format.open.startsWith(text.trimStart());
  if (!mayOpen && !splitThinking(text, format, start === "open").inThought) return undefined;
  return format.framing ? format.closing : format.close;
}

/** What `whole` still lacks after a text that may end with its start. */
function restOf(whole: string, text: string): string {
  let written = whole.length;
  while (!text.endsWith(whole.slice(0, written))) written--;
  return whole.slice(written);
}

/** What closes an unclosed thought, even one that was cut in the middle of a delimiter. `wrapUp` goes inside it. */
export function closingFor(text: string, format: ThinkingFormat, start: ThoughtStart, wrapUp: string): string {
  const written = text.trimStart();
  if (start === "ahead" && format.opening.startsWith(written)) {
    // A channel model that has not thought goes straight to its reply's header.
    if (format.framing && format.close.startsWith(written)) return format.close.slice(written.length);
    return format.opening.slice(written.length) + format.closing;
  }
  if (written === "") return format.closing;
  const rest = restOf(format.closing, text);
  const begun = format.closing.slice(0, format.closing.length - rest.length).trim() !== "";
  return wrapUp === "" || begun ? rest : wrapUp + format.closing;
}
