/** What a server's replies have shown of one model: that it thinks, what it bills unseen, and a length that it refuses. */
import { hasUnshownTokens, opensThought } from "../../runtime/text/shows-thought.js";
import type { WireReply } from "./wire/reply.js";

export class ObservedBehaviour {
  /** Some reply has come to its end, with or without counts. */
  hasReply = false;
  /** It has billed more for a reply than the reply could hold. */
  hidesTokens = false;
  /** Some reply held a thought, or was billed for one. */
  thinks = false;
  /** An estimate of what a gateway or a template adds to every prompt. */
  addedPromptTokens = 0;
  /** The most alternatives that it takes, where logprobs are optional and it has refused more. */
  readonly mostLogprobs = { plain: Number.POSITIVE_INFINITY, tools: Number.POSITIVE_INFINITY };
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

  noteReply(reply: WireReply): void {
    const { finish, isCounted, tokens, bytes, counts } = reply;
    const hasUnshown = hasUnshownTokens(tokens, bytes);
    this.thinks ||= hasUnshown || reply.hasThought || Boolean(counts.reasoning) || opensThought(reply.pieces);
    this.hasReply ||= finish !== undefined;
    this.hidesTokens ||= isCounted && hasUnshown;
  }
}
