/** How a family of models marks its thought off from its reply. */
export interface ThinkingFormat {
  open: string;
  close: string;
  /** What the model itself writes to begin a thought and to end one, white space included. */
  opening: string;
  closing: string;
  /** Markup that is neither thought nor reply. */
  framing?: RegExp;
}

export const THINK_TAGS: ThinkingFormat = {
  open: "<think>",
  close: "</think>",
  opening: "<think>\n",
  closing: "\n</think>\n\n",
};

const BRACKET_TAGS: ThinkingFormat = { open: "[THINK]", close: "[/THINK]", opening: "[THINK]", closing: "[/THINK]" };

/** gpt-oss thinks in one or more messages of the analysis channel and replies in the final channel. */
export const CHANNELS: ThinkingFormat = {
  open: "<|channel|>analysis",
  close: "<|channel|>final<|message|>",
  opening: "<|channel|>analysis<|message|>",
  closing: "<|end|><|start|>assistant<|channel|>final<|message|>",
  framing: /<\|start\|>assistant|<\|channel\|>\w*|<\|(?:message|end|return)\|>/g,
};

export function thinkingFormatOf(template: string): ThinkingFormat | undefined {
  if (template.includes("<|channel|>") && template.includes("analysis")) return CHANNELS;
  return [THINK_TAGS, BRACKET_TAGS].find((format) => template.includes(format.open) || template.includes(format.close));
}

/** After the prompt a thought is already `open`, is `ahead` if the model chooses to open one, or there is `none`. */
export type ThoughtStart = "open" | "ahead" | "none";

/** How a rendered prompt leaves the thought. */
export function thoughtAfter(prompt: string, format: ThinkingFormat): ThoughtStart {
  const end = prompt.trimEnd();
  return end.endsWith(format.opening.trimEnd()) ? "open" : end.endsWith(format.close) ? "none" : "ahead";
}

/** Many templates have no switch, so the thought is opened or closed for them. One that is closed stays so. */
export function withThought(prompt: string, format: ThinkingFormat, wanted: ThoughtStart): string {
  const found = thoughtAfter(prompt, format);
  if (found === wanted || found === "none") return prompt;
  if (wanted === "open") return prompt + format.opening;
  if (wanted === "ahead") return prompt.slice(0, prompt.lastIndexOf(format.opening.trimEnd()));
  return prompt + (format.framing ? format.close : (found === "open" ? "" : format.opening) + format.closing);
}

/** What follows the last thought, and precedes any unclosed one, in a reply whose model is not known to think. */
export function afterThinkTags(reply: string): string {
  const [visible = ""] = (reply.split(THINK_TAGS.close).at(-1) ?? "").split(THINK_TAGS.open);
  return visible;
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

/** Takes both tags, the closing tag alone, an unclosed thought, or no tags. */
export function splitThinking(text: string, format: ThinkingFormat, startsInThought: boolean): SplitReply {
  const tidy = (thought: string): string => withoutMarkup(thought, format).trim();
  const closedAt = text.lastIndexOf(format.close);
  if (closedAt >= 0) {
    const reply = text.slice(closedAt + format.close.length).trimStart();
    return { thinking: tidy(text.slice(0, closedAt)), reply, inThought: false };
  }
  if (startsInThought || text.trimStart().startsWith(format.open)) {
    return { thinking: tidy(text), reply: "", inThought: true };
  }
  return { thinking: "", reply: text, inThought: false };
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
