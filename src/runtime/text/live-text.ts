import { type ThinkingFormat, type ThoughtStart, withoutReplyMarks } from "./thinking.js";
import { splitVerbatim } from "./verbatim.js";

export interface Written {
  thinking: string;
  reply: string;
}

/** Where the first marker begins in the text, or may yet turn out to. */
function firstMarker(text: string, from: number, markers: readonly string[], whole: boolean): number {
  for (let at = from; at < text.length; at++) {
    const mayBegin = (marker: string): boolean =>
      text.length - at < marker.length ? marker.startsWith(text.slice(at)) : whole && text.startsWith(marker, at);
    if (markers.some(mayBegin)) return at;
  }
  return text.length;
}

/** Turns one sample's raw tokens into thinking and reply, holding back whatever may be a stop string or a tag. */
export class LiveText {
  /** What may yet turn out to be a stop string. */
  private held = "";
  /** All that came before that. */
  private text = "";
  /** While all of a thought has been sent but the white space at its end: that white space. */
  private gap: string | undefined;
  /** The end of the reply, where it may yet turn out to be one of the marks around it. */
  private heldMark = "";
  private readonly tags: string[];
  private readonly sent: Written = { thinking: "", reply: "" };

  constructor(
    private readonly stops: readonly string[],
    private readonly format: ThinkingFormat,
    private readonly start: ThoughtStart,
  ) {
    this.tags = [format.open, format.close, format.opening, format.closing, ...(format.replyMarks ?? [])];
  }

  /** What can be sent now that this token has come. To split the whole text at every token would take quadratic time. */
  push(token: string): Written {
    const pending = this.held + token;
    const fresh = pending.slice(0, firstMarker(pending, 0, this.stops, true));
    this.held = pending.slice(fresh.length);
    this.text += fresh;
    if (this.sent.reply !== "") {
      const reply = this.unmarked(fresh);
      this.sent.reply += reply;
      return { thinking: "", reply };
    }
    if (this.gap === undefined || fresh.includes(this.format.close.charAt(0))) return this.splitAnew();
    const unsent = this.gap + fresh;
    const thinking = unsent.trimEnd();
    this.gap = unsent.slice(thinking.length);
    this.sent.thinking += thinking;
    return { thinking, reply: "" };
  }

  private unmarked(piece: string): string {
    const { format } = this;
    if (!format.replyMarks) return piece;
    const text = withoutReplyMarks(this.heldMark + piece, format);
    const end = firstMarker(text, 0, format.replyMarks, false);
    this.heldMark = text.slice(end);
    return text.slice(0, end);
  }

  private splitAnew(): Written {
    const { text, format, start } = this;
    const begun = text.trimStart();
    if (start !== "open" && (format.open.startsWith(begun) || format.close.startsWith(begun))) {
      return { thinking: "", reply: "" };
    }
    const mayHaveTags = start === "open" || format.framing || format.replyMarks || begun.startsWith(format.open);
    const longest = Math.max(...this.tags.map((tag) => tag.length));
    const end = mayHaveTags ? firstMarker(text, Math.max(0, text.length - longest), this.tags, false) : text.length;
    const { thinking, reply, inThought } = splitVerbatim(text.slice(0, end), format, start);
    const words = text.trimEnd();
    const isLevel = inThought && thinking !== "" && words.length <= end && words.endsWith(thinking.slice(-longest));
    this.gap = isLevel ? text.slice(words.length) : undefined;
    return this.rest({ thinking, reply: reply && reply + this.unmarked(text.slice(end)) });
  }

  /** What the whole text has beyond what was sent. */
  rest(whole: Written): Written {
    const unsent = (part: keyof Written): string => {
      const sent = this.sent[part];
      if (!whole[part].startsWith(sent)) return "";
      this.sent[part] = whole[part];
      return whole[part].slice(sent.length);
    };
    return { thinking: unsent("thinking"), reply: unsent("reply") };
  }
}
