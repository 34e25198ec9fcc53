/**
 * Constrains one branch's sampling to a grammar, once its thought is over. The state is a function of the branch's
 * tokens, so after a fork, an append, an eviction or a restart it is rebuilt by accepting them again.
 */
import { extractChoice } from "../../../answers/extractors/choice.js";
import type { Sampling } from "../../../runtime/model.js";
import { decodeWhole, mayBeUtf8 } from "../utf8.js";
import type { Distribution } from "./backend.js";
import { drawAmong } from "./draw.js";
import type { GrammarSampler } from "./grammar-sampler.js";
import type { Constraint } from "./protocol.js";
import type { Vocabulary } from "./vocabulary.js";

export type GrammarVocabulary = Pick<Vocabulary, "piece" | "tokenise" | "isEog" | "eosToken">;

export class GrammarState {
  /** At the `start`, the model may still open a thought. */
  private stage: "start" | "thought" | "reply";
  /** The text so far. It starts again where a thought ends. */
  private text = "";
  /** The end of `text`, long enough to find a trigger or a closing tag that spans tokens. */
  private tail = "";
  private readonly longestMarker: number;
  /** Bytes of a character that the next token will finish. */
  private unfinished = "";
  private sampler: GrammarSampler | undefined;
  /** Like `unfinished`, for the tokens that the sampler has accepted. Undefined until it has accepted one. */
  private samplerUnfinished: string | undefined;

  constructor(
    private readonly constraint: Constraint,
    private readonly vocabulary: GrammarVocabulary,
    private readonly newSampler: (grammar: string) => GrammarSampler,
  ) {
    const { thought, triggers = [] } = constraint;
    this.stage = thought ? (thought.isOpen ? "thought" : "start") : "reply";
    this.longestMarker = Math.max(1, ...[thought?.close ?? "", ...triggers].map(({ length }) => length));
    this.reset();
  }

  /**
   * Returns `drawn` if the grammar allows it, which needs no pass over the vocabulary, or else draws again among the
   * allowed tokens. The draws are independent, so together they give the model's distribution over those tokens.
   */
  constrain(drawn: number, distribution: Pick<Distribution, "logprob">, sampling: Sampling, uniform: number): number {
    if (this.vocabulary.isEog(drawn) && this.isUnanswered()) this.sampler ??= this.newSampler(this.constraint.grammar);
    const { sampler } = this;
    if (!sampler) return this.upToTrigger(drawn);
    if (this.allows(drawn) || this.opensThought(this.vocabulary.piece(drawn, "utf8"))) return drawn;
    // A thinking tag that has been begun is finished, since the grammar would not accept its first half.
    const begun = this.stage === "start" && this.samplerUnfinished === undefined ? this.text.trimStart() : "";
    const marker = begun && this.markers().find((whole) => whole.startsWith(begun));
    if (marker) return this.vocabulary.tokenise([marker.slice(begun.length)], false)[0] as number;
    for (let allowed = sampler.allowed(); allowed.length > 0; ) {
      const token = drawAmong(allowed, (one) => distribution.logprob(one), sampling, uniform);
      if (this.allows(token)) return token;
      allowed = allowed.filter((other) => other !== token);
    }
    return this.vocabulary.eosToken;
  }

  accept(token: number): void {
    if (this.vocabulary.isEog(token)) return;
    this.feedSampler(token);
    const { text, rest } = decodeWhole(this.unfinished + this.vocabulary.piece(token, "latin1"));
    const window = this.tail + text;
    this.unfinished = rest;
    this.text += text;
    this.tail = window.slice(-this.longestMarker);
    const { thought, triggers } = this.constraint;
    if (thought && this.stage !== "reply") {
      const closedAt = window.indexOf(thought.close);
      if (closedAt >= 0) this.beginReply(window.slice(closedAt + thought.close.length));
      else if (this.stage === "start") this.detectThought(thought.open);
      if (closedAt >= 0 || this.stage === "thought") return;
    }
    const trigger = this.sampler ? undefined : triggers?.find((marker) => window.includes(marker));
    if (trigger === undefined) return;
    this.sampler = this.newSampler(this.constraint.grammar);
    for (const part of this.vocabulary.tokenise([window.slice(window.indexOf(trigger))], false)) this.feedSampler(part);
  }

  free(): void {
    this.sampler?.free();
    this.sampler = undefined;
    this.samplerUnfinished = undefined;
  }

  private reset(): void {
    const { grammar, triggers, unanswered } = this.constraint;
    this.free();
    if (this.stage !== "thought" && !triggers && !unanswered) this.sampler = this.newSampler(grammar);
  }

  /** llama.cpp lets some bytes through that are not UTF-8, and then aborts on them. */
  private allows(token: number): boolean {
    return mayBeUtf8(this.bytesWith(token)) && (this.sampler?.allows(token) ?? false);
  }

  /** Appended text may break the grammar, which then starts over. */
  private feedSampler(token: number): void {
    if (this.samplerUnfinished !== undefined && !this.allows(token)) this.reset();
    if (!this.sampler || !this.allows(token)) return;
    this.sampler.accept(token);
    this.samplerUnfinished = decodeWhole(this.bytesWith(token)).rest;
  }

  private bytesWith(token: number): string {
    return (this.samplerUnfinished ?? "") + this.vocabulary.piece(token, "latin1");
  }

  /** A token that completes a trigger and runs on would get past the grammar, so it is cut at the trigger's end. */
  private upToTrigger(token: number): number {
    const window = this.tail + this.vocabulary.piece(token, "utf8");
    const trigger =
      this.stage === "thought" ? undefined : this.constraint.triggers?.find((one) => window.includes(one));
    const end = trigger === undefined ? 0 : window.indexOf(trigger) + trigger.length;
    if (end <= this.tail.length || end === window.length) return token;
    return this.vocabulary.tokenise([window.slice(this.tail.length, end)], false)[0] ?? token;
  }

  private markers(): string[] {
    const { thought } = this.constraint;
    return thought ? [thought.open, thought.close] : [];
  }

  private opensThought(piece: string): boolean {
    const begun = this.stage === "start" && piece !== "" ? (this.text + piece).trimStart() : "";
    return begun !== "" && this.markers().some((marker) => marker.startsWith(begun) || begun.startsWith(marker));
  }

  private detectThought(open: string): void {
    const begun = this.text.trimStart();
    if (begun.startsWith(open)) {
      this.stage = "thought";
      this.free();
    } else if (!this.markers().some((marker) => marker.startsWith(begun))) this.stage = "reply";
  }

  /** `text` is what followed the closing tag within the same token. */
  private beginReply(text: string): void {
    Object.assign(this, { stage: "reply", text: "", tail: "", unfinished: "" });
    this.reset();
    if (text !== "") for (const token of this.vocabulary.tokenise([text], false)) this.accept(token);
  }

  private isUnanswered(): boolean {
    const { unanswered } = this.constraint;
    if (!unanswered || this.sampler || this.stage === "thought") return false;
    return extractChoice(this.text, { type: "choice", ...unanswered }) === null;
  }
}
