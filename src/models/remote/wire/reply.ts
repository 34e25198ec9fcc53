/** What a server has streamed so far, in the same form whatever its protocol. */

import { CHARACTERS_A_TOKEN, estimateTokens } from "../../../runtime/limits/estimate-tokens.js";
import type { GenerationEnd, TokenExtras, TokenSignals } from "../../../runtime/model.js";
import type { ToolCall } from "../../../runtime/prompt.js";
import type { ReplyMetadata } from "../../../runtime/result.js";
import type { ReplyScanner } from "../../../runtime/text/reply-scanner.js";
import type { ThinkingFormat } from "../../../runtime/text/thinking.js";
import { textOfAll } from "../../../runtime/text/token.js";
import type { RequestFields } from "../fields.js";
import type { ScoredToken } from "./logprobs.js";
import { type CallPart, StreamedCalls } from "./streamed-calls.js";
import { withThoughts } from "./unknown-fields.js";

/** One token where the server says so, and otherwise one chunk. */
export interface Piece {
  text: string;
  signals: TokenSignals;
  extras?: TokenExtras;
}

export interface ReplyOptions {
  /** Marks off a thought that comes in a field of its own. */
  format: ThinkingFormat;
  /** The text before this reply has left a thought open, and the server will not close it in the text. */
  inThought: boolean;
  maxTokens: number;
  topTokens: number | undefined;
  alternatives: number | undefined;
  /** Looks for the stop strings that the server was not given. */
  scanner: ReplyScanner | undefined;
}

export interface Counts {
  prompt?: number | undefined;
  cached?: number | undefined;
  cacheWrite?: number | undefined;
  generated?: number | undefined;
  reasoning?: number | undefined;
}

const FILTERED = ["content_filter", "refusal"];
/** No reply is longer, and the ledger keeps a record for each token. */
const MAX_COUNT = 2 ** 21;
const UNSCORED: readonly ScoredToken[] = [];
const NO_SIGNALS: TokenSignals = Object.freeze({});

export class WireReply {
  readonly pieces: Piece[] = [];
  /** Pieces that have come, those after a cut included. */
  received = 0;
  /** Some piece had alternatives with their logprobs. */
  hasLogprobs = false;
  readonly counts: Counts = {};
  /** The count of generated tokens covers all that has come. */
  isCounted = false;
  /** In the server's own word. */
  finish: string | undefined;
  stopString: string | undefined;
  /** The server has nothing more to say. */
  isClosed = false;
  /** An error that came inside the stream. */
  error: unknown;
  /** Where we ended it ourselves. */
  cut: GenerationEnd | undefined;
  /** Of all that has come: thought, text and arguments. */
  bytes = 0;
  /** Some of it came as a thought, in a field of its own. */
  hasThought = false;
  readonly annotations: unknown[] = [];
  /** The message's fields that we do not read. */
  extra: RequestFields | undefined;
  readonly calls = new StreamedCalls();
  /** Signed or encrypted thoughts, in the server's own shape. It wants them back with the calls that followed. */
  readonly thoughts: RequestFields[] = [];
  private refusal = "";
  private inThought: boolean;

  constructor(private readonly options: ReplyOptions) {
    this.inThought = options.inThought;
  }

  get text(): string {
    return textOfAll(this.pieces);
  }

  get toolCalls(): ToolCall[] | undefined {
    const [first, ...rest] = this.calls.all;
    return first && [withThoughts(first, this.thoughts), ...rest];
  }

  get metadata(): ReplyMetadata | undefined {
    const { refusal, annotations, extra } = this;
    const filtered = FILTERED.includes(this.finish ?? "");
    if (refusal === "" && !filtered && annotations.length === 0 && !extra) return undefined;
    return {
      ...(refusal && { refusal }),
      ...(filtered && { filtered }),
      ...(annotations.length > 0 && { annotations }),
      ...(extra && { extra }),
    };
  }

  /** The server's count where it has given one, and otherwise an estimate. */
  get tokens(): number {
    const { generated = 0 } = this.counts;
    if (this.isCounted) return generated;
    const chunksAreLong = this.bytes > 1.5 * CHARACTERS_A_TOKEN * this.received;
    const seen = chunksAreLong ? Math.min(estimateTokens(this.bytes), this.options.maxTokens) : 0;
    return Math.max(generated, this.received, seen);
  }

  /** One chunk. `scored` may cover tokens that have no text in it. */
  add(thought: string, reply: string, scored: readonly ScoredToken[] = UNSCORED): void {
    if (thought === "" && reply === "" && scored.length === 0) return;
    const text = this.enter(thought, true) + this.enter(reply, false);
    this.bytes += Buffer.byteLength(thought) + Buffer.byteLength(reply);
    this.hasThought ||= thought !== "";
    if (scored.length === 0) {
      this.push({ text, signals: NO_SIGNALS });
      return;
    }
    const isSpelled = scored.length > 1 && textOfAll(scored) === text;
    for (const [index, token] of scored.entries()) {
      this.push(this.pieceOf(isSpelled ? token.text : index === scored.length - 1 ? text : "", token));
    }
  }

  /** Part of a refusal, which takes tokens and is no part of the text. */
  addRefusal(words: string): void {
    if (words === "" || this.cut) return;
    this.refusal += words;
    this.bytes += Buffer.byteLength(words);
    if (this.inThought) this.write(this.leaveThought());
    this.push({ text: "", signals: NO_SIGNALS });
  }

  addCall(part: CallPart): void {
    if (this.cut) return;
    const { written = "" } = part;
    this.calls.add(part);
    this.bytes += Buffer.byteLength(written);
    if (this.inThought) this.write(this.leaveThought());
    // A call's name and its first argument may be parts of one token's chunk.
    if (written !== "" && this.received < this.options.maxTokens) this.push({ text: "", signals: NO_SIGNALS });
  }

  count({ prompt, cached, cacheWrite, generated, reasoning }: Counts): void {
    const { counts, options } = this;
    counts.prompt = prompt ?? counts.prompt;
    counts.cached = cached ?? counts.cached;
    counts.cacheWrite = cacheWrite ?? counts.cacheWrite;
    counts.reasoning = reasoning ?? counts.reasoning;
    // Some servers fill the field with zeros.
    if (generated === undefined || (generated === 0 && this.received > 0)) return;
    counts.generated = Math.min(generated, MAX_COUNT);
    this.isCounted = true;
    // A running count shows the tokens that a chunk held, which the token clock must see pass.
    if (this.finish !== undefined || this.cut) return;
    this.padTo(Math.min(counts.generated, options.maxTokens - 1));
  }

  /** Gives a piece to each token that was counted and not shown. */
  padTo(tokens: number): void {
    const { pieces, options } = this;
    while (pieces.length < Math.min(tokens, options.maxTokens)) pieces.push({ text: "", signals: NO_SIGNALS });
  }

  /** Adds text that is not a token of its own. */
  write(text: string): void {
    this.pieces.push({ text, signals: NO_SIGNALS });
  }

  private enter(text: string, isThought: boolean): string {
    if (text === "" || isThought === this.inThought) return text;
    if (!isThought) return this.leaveThought() + text;
    this.inThought = true;
    return this.options.format.opening + text;
  }

  private leaveThought(): string {
    this.inThought = false;
    const { closing } = this.options.format;
    return this.pieces.findLast(({ text }) => text !== "")?.text.endsWith("\n") ? closing.trimStart() : closing;
  }

  private pieceOf(text: string, { logprob, top }: ScoredToken): Piece {
    const { topTokens, alternatives } = this.options;
    // Speculative decoding gives a zero with no alternatives for a token that it did not measure.
    if (logprob === undefined || (logprob === 0 && top.length === 0)) return { text, signals: NO_SIGNALS };
    const piece: Piece = { text, signals: { logprob } };
    if (top.length === 0) return piece;
    this.hasLogprobs = true;
    if (topTokens) {
      const likeliest = top.slice(0, topTokens);
      piece.signals.topConfidence = -likeliest.reduce((sum, token) => sum + token.logprob, 0) / likeliest.length;
    }
    if (alternatives) piece.extras = { alternatives: top.slice(0, alternatives) };
    return piece;
  }

  private push(piece: Piece): void {
    this.isCounted = false;
    // The limit must hold even on a server that ignores it.
    if (++this.received > this.options.maxTokens) this.cut ??= { finish: "length" };
    if (this.cut) return;
    this.pieces.push(piece);
    this.cut = this.options.scanner?.push(piece.text, false);
  }
}
