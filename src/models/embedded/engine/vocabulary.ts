import { NORMALISER_KEY } from "../files/gguf/format.js";
import type { Llama } from "../native/bindings.js";
import type { Pointer } from "../native/structs.js";
import { metadata } from "./model-metadata.js";

/** llama.cpp's attributes of control and user-defined tokens, which are found in a text before it is split. */
const ADDED_TOKEN = (1 << 3) | (1 << 4);

export class Vocabulary {
  readonly size: number;
  readonly handle: Pointer;
  private readonly eogTokens = new Set<number>();
  /** Splits a text at its added tokens, and keeps them. Set only for a model whose tokeniser normalises. */
  private readonly addedTokens: RegExp | undefined;
  private buffer = Buffer.alloc(256);

  constructor(
    private readonly llama: Llama,
    model: Pointer,
  ) {
    this.handle = llama.model_get_vocab(model);
    this.size = llama.vocab_n_tokens(this.handle);
    for (let token = 0; token < this.size; token++)
      if (llama.vocab_is_eog(this.handle, token)) this.eogTokens.add(token);
    if (metadata(llama, model, NORMALISER_KEY) === "NFC") this.addedTokens = this.addedTokenPattern();
  }

  /**
   * A prompt is normalised, and gets the model's beginning-of-text token unless its template
   * wrote one. A reply's text keeps its bytes, because grammars and the offsets of steps depend on them.
   */
  tokenise(parts: readonly string[], isPrompt: boolean): number[] {
    const texts = isPrompt ? parts.map((part) => this.normalise(part)) : parts;
    const tokens = texts.flatMap((text, index) =>
      isPrompt && index === 0 ? this.encode(text) : this.encodeContinuation(text),
    );
    const bos = this.llama.vocab_bos(this.handle);
    return isPrompt && this.llama.vocab_get_add_bos(this.handle) && tokens[0] !== bos ? [bos, ...tokens] : tokens;
  }

  /** A token's text. Control tokens are included, because thinking tags can be among them. */
  piece(token: number, encoding: "latin1" | "utf8"): string {
    if (token < 0) return "";
    const length = this.llama.token_to_piece(this.handle, token, this.buffer, this.buffer.length, 0, true);
    if (length >= 0) return this.buffer.toString(encoding, 0, length);
    this.buffer = Buffer.alloc(-length);
    return this.piece(token, encoding);
  }

  get eosToken(): number {
    return this.llama.vocab_eos(this.handle);
  }

  isEog(token: number): boolean {
    return this.eogTokens.has(token);
  }

  specialTexts(): { bosText: string; eosText: string; controlTexts: string[] } {
    const controlTexts: string[] = [];
    for (let token = 0; token < this.size; token++) {
      if (this.llama.vocab_is_control(this.handle, token)) controlTexts.push(this.piece(token, "utf8"));
    }
    return {
      bosText: this.piece(this.llama.vocab_bos(this.handle), "utf8"),
      eosText: this.piece(this.llama.vocab_eos(this.handle), "utf8"),
      controlTexts,
    };
  }

  /** As in transformers, an added token never combines with a mark that follows it. */
  private normalise(text: string): string {
    if (this.addedTokens === undefined) return text;
    return text
      .split(this.addedTokens)
      .map((part, index) => (index % 2 === 1 ? part : part.normalize("NFC")))
      .join("");
  }

  private addedTokenPattern(): RegExp {
    const texts: string[] = [];
    for (let token = 0; token < this.size; token++) {
      if (this.llama.vocab_get_attr(this.handle, token) & ADDED_TOKEN) texts.push(this.piece(token, "utf8"));
    }
    const literals = texts.sort((a, b) => b.length - a.length).map((text) => text.replace(/\W/g, "\\$&"));
    return new RegExp(`(${literals.join("|") || "(?!)"})`);
  }

  private encode(text: string): number[] {
    const bytes = Buffer.from(text);
    // A leading space can be added after each control token, and takes three bytes in SentencePiece.
    const buffer = new Int32Array(2 * bytes.length + 8);
    const count = this.llama.tokenize(this.handle, bytes, bytes.length, buffer, buffer.length, false, true);
    return Array.from(buffer.subarray(0, count));
  }

  /** SentencePiece puts a space before any text, which is wrong in mid-reply. A line break in front absorbs it. */
  private encodeContinuation(text: string): number[] {
    const lineBreak = this.encode("\n");
    return lineBreak.length > 1 ? this.encode(`\n${text}`).slice(lineBreak.length) : this.encode(text);
  }
}
