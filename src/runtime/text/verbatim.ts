import {
  type SplitReply,
  splitThinking,
  type ThinkingFormat,
  type ThoughtStart,
  withoutReplyMarks,
} from "./thinking.js";

/** Splits a text whose reply goes to a client byte for byte: only a thought that opens it is taken off. */
export function splitVerbatim(text: string, format: ThinkingFormat, start: ThoughtStart): SplitReply {
  const isOpen = start === "open" || text.trimStart().startsWith(format.open);
  if (!isOpen && !format.framing) return { thinking: "", reply: withoutReplyMarks(text, format), inThought: false };
  // A thought that a server sent apart ends in exactly this, so any white space after it is the reply's own.
  const at = format.framing ? -1 : text.indexOf(format.closing);
  if (at < 0) return splitThinking(text, format, start === "open");
  const end = at + format.closing.length;
  return {
    thinking: splitThinking(text.slice(0, end), format, true).thinking,
    reply: withoutReplyMarks(text.slice(end), format),
    inThought: false,
  };
}
