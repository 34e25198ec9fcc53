/**
 * Holds one branch to a grammar, once its thought is over. All its state follows from the branch's tokens, so a fork,
 * appended text, an eviction or a new engine need only read them again.
 */
import { extractChoice } from "../../../answers/extractors/choice.js";
import type { Sampling } from "../../../runtime/model.js";
import { decodeWhole, mayBeUtf8 } from "../utf8.js";
import type { Distribution } from "./backend.js";
import { drawAmong } from "./draw.js";
import type { Matcher } from "./matcher.js";
import type { Constraint } from "./protocol.js";
import type { Vocabulary } from "./vocabulary.js";

export type Words = Pick<Vocabulary, "spell" | "tokenise" | "endsText" | "endToken">;

export class Guide {
  /** Before a thought that may yet be opened, inside one, or past it. */
  private stage: "ahead" | "thought" | "reply";
  /** Since the stage began. */
  private text = "";
  /** Enough of the end of that to find a marker in. */
  private tail = "";
  private readonly longestMarker: number;
  /** Bytes of a character that the next token will finish. */
  private unfinished = "";
  private matcher: Matcher | undefined;
  /** The same, of what the matcher has accepted. Undefined until it has accepted something. */
  private pending: string | undefined;

  constructor(
    private readonly constraint: Constraint,
    private readonly words: Words,
    private readonly open: (grammar: string) => Matcher,
  ) {
    const { thought, triggers = [] } = constraint;
    this.stage = thought ? (thought.isOpen ? "thought" : "ahead") : "reply";
    this.longestMarker = Math.max(1, ...[thought?.close ?? "", ...triggers].map(({ length }) => length));
    this.reset();
  }

  /**
   * The token to take in place of the one that was drawn. Most draws pass, and cost one look at the grammar. The second
   * draw is independent of the first, so together they give the model's distribution over the allowed tokens.
   */
  correct(drawn: number, distribution: Pick<Distribution, "logprob">, sampling: Sampling, uniform: number): number {
    if (this.words.endsText(drawn) && this.isUnanswered()) this.matcher ??= this.open(this.constraint.grammar);
    const { matcher } = this;
    if (!matcher) return this.upToTrigger(drawn);
    if (this.allows(drawn) || this.opensThought(this.words.spell(drawn, "utf8"))) return drawn;
    const begun = this.stage === "ahead" && this.pending === undefined ? this.text.trimStart() : "";
    const marker = begun && this.markers().find((whole) => whole.startsWith(begun));
    if (marker) return this.words.tokenise([marker.slice(begun.length)], false)[0] as number;
    for (let allowed = matcher.allowed(); allowed.length > 0; ) {
      const token = drawAmong(allowed, (one) => distribution.logprob(one), sampling, uniform);
      if (this.allows(token)) return token;
      allowed = allowed.filter((other) => other !== token);
    }
    return this.words.endToken;
  }

  take(token: number): void {
    if (this.words.endsText(token)) return;
    this.follow(token);
    const { text, rest } = decodeWhole(this.unfinished + this.words.spell(token, "latin1"));
    const window = this.tail + text;
    this.unfinished = rest;
    this.text += text;
    this.tail = window.slice(-this.longestMarker);
    const { thought, triggers } = this.constraint;
    if (thought && this.stage !== "reply") {
      const closedAt = window.indexOf(thought.close);
      if (closedAt >= 0) this.beginReply(window.slice(closedAt + thought.close.length));
      else if (this.stage === "ahead") this.seeAhead(thought.open);
      if (closedAt >= 0 || this.stage === "thought") return;
    }
    const trigger = this.matcher ? undefined : triggers?.find((marker) => window.includes(marker));
    if (trigger === undefined) return;
    this.matcher = this.open(this.constraint.grammar);
    for (const part of this.words.tokenise([window.slice(window.indexOf(trigger))], false)) this.follow(part);
  }

  free(): void {
    this.matcher?.free();
    this.matcher = undefined;
    this.pending = undefined;
  }

  private reset(): void {
    const { grammar, triggers, unanswered } = this.constraint;
    this.free();
    if (this.stage !== "thought" && !triggers && !unanswered) this.matcher = this.open(grammar);
  }

  /** llama.cpp lets some bytes through that are not UTF-8, and then aborts on them. */
  private allows(token: number): boolean {
    return mayBeUtf8(this.bytesWith(token)) && (this.matcher?.allows(token) ?? false);
  }

  /** Text that was put in may break the grammar, which then starts over. */
  private follow(token: number): void {
    if (this.pending !== undefined && !this.allows(token)) this.reset();
    if (!this.matcher || !this.allows(token)) return;
    this.matcher.accept(token);
    this.pending = decodeWhole(this.bytesWith(token)).rest;
  }

  private bytesWith(token: number): string {
    return (this.pending ?? "") + this.words.spell(token, "latin1");
  }

  /** A token that completes a trigger and runs on would get past the grammar, so it is cut at the trigger's end. */
  private upToTrigger(token: number): number {
    const window = this.tail + this.words.spell(token, "utf8");
    const trigger =
      this.stage === "thought" ? undefined : this.constraint.triggers?.find((one) => window.includes(one));
    const end = trigger === undefined ? 0 : window.indexOf(trigger) + trigger.length;
    if (end <= this.tail.length || end === window.length) return token;
    return this.words.tokenise([window.slice(this.tail.length, end)], false)[0] ?? token;
  }

  private markers(): string[] {
    const { thought } = this.constraint;
    return thought ? [thought.open, thought.close] : [];
  }

  private opensThought(piece: string): boolean {
    const begun = this.stage === "ahead" && piece !== "" ? (this.text + piece).trimStart() : "";
    return begun !== "" && this.markers().some((marker) => marker.startsWith(begun) || begun.startsWith(marker));
  }

  private seeAhead(open: string): void {
    const begun = this.text.trimStart();
    if (begun.startsWith(open)) {
      this.stage = "thought";
      this.free();
    } else if (!this.markers().some((marker) => marker.startsWith(begun))) this.stage = "reply";
  }

  /** `text` shared a token with the end of the thought. */
  private beginReply(text: string): void {
    Object.assign(this, { stage: "reply", text: "", tail: "", unfinished: "" });
    this.reset();
    if (text !== "") for (const token of this.words.tokenise([text], false)) this.take(token);
  }

  private isUnanswered(): boolean {
    const { unanswered } = this.constraint;
    if (!unanswered || this.matcher || this.stage === "thought") return false;
    return extractChoice(this.text, { type: "choice", ...unanswered }) === null;
  }
}
