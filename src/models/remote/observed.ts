/** What a server's replies have shown of one model: the tokens that it bills unseen, and a length that it refuses. */
import type { WireReply } from "./wire/reply.js";

/** The end of text, a stop string and a tool call's markup are counted and not shown. */
const MAX_UNSHOWN_TOKENS = 64;

export class ObservedBehaviour {
  /** Some reply has come to its end, with or without counts. */
  hasReply = false;
  /** It has billed more for a reply than the reply could hold. */
  hidesTokens = false;
  /** An estimate of what a gateway or a template adds to every prompt. */
  addedPromptTokens = 0;
  private shortestPrompt = Number.POSITIVE_INFINITY;
  private refusedLength = Number.POSITIVE_INFINITY;

  noteRefusedLength(length: number): void {
    this.refusedLength = Math.min(this.refusedLength, length);
  }

  /** Halved as its refusals would halve it, without their round trips. */
  likelyLength(wanted: number): number {
    return wanted < this.refusedLength ? wanted : this.likelyLength(Math.ceil(wanted / 2));
  }

  /** The shortest prompt is the one whose own estimate is least off. */
  notePrompt(estimated: number, counted: number): void {
    if (estimated > this.shortestPrompt) return;
    this.shortestPrompt = estimated;
    this.addedPromptTokens = Math.max(0, counted - estimated);
  }

  noteReply({ finish, isCounted, tokens, bytes }: WireReply): void {
    this.hasReply ||= finish !== undefined;
    this.hidesTokens ||= isCounted && tokens > bytes + MAX_UNSHOWN_TOKENS;
  }
}
