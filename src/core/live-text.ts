import type { ThinkingFormat, ThoughtStart } from "./thinking.js";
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
  private raw = "";
  /** No stop string begins before this. */
  private clear = 0;
  private readonly tags: string[];
  private readonly sent: Written = { thinking: "", reply: "" };

  constructor(
    private readonly stops: readonly string[],
    private readonly format: ThinkingFormat,
    private readonly start: ThoughtStart,
  ) {
    this.tags = [format.open, format.close, format.opening, format.closing];
  }

  /** What can be sent now that this token has come. */
  push(token: string): Written {
    this.raw += token;
    this.clear = firstMarker(this.raw, this.clear, this.stops, true);
    const text = this.raw.slice(0, this.clear);
    const begun = text.trimStart();
    const { open, close, framing } = this.format;
    if (this.start !== "open" && (open.startsWith(begun) || close.startsWith(begun))) return this.rest(this.sent);
    const mayThink = this.start === "open" || framing !== undefined || begun.startsWith(open);
    const longest = Math.max(...this.tags.map((tag) => tag.length));
    const isInThought = mayThink && !text.includes(close);
    const end = isInThought ? firstMarker(text, Math.max(0, text.length - longest), this.tags, false) : text.length;
    return this.rest(splitVerbatim(text.slice(0, end), this.format, this.start));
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
