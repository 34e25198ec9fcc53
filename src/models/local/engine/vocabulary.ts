import type { Llama } from "../native/bindings.js";
import type { Pointer } from "../native/structs.js";

export class Vocabulary {
  readonly size: number;
  readonly handle: Pointer;
  private readonly enders = new Set<number>();
  private piece = Buffer.alloc(256);

  constructor(
    private readonly llama: Llama,
    model: Pointer,
  ) {
    this.handle = llama.model_get_vocab(model);
    this.size = llama.vocab_n_tokens(this.handle);
    for (let token = 0; token < this.size; token++) if (llama.vocab_is_eog(this.handle, token)) this.enders.add(token);
  }

  /** Adds the model's beginning-of-text token at the start of a text, unless its template already wrote one. */
  tokenise(parts: readonly string[], startsText: boolean): number[] {
    const tokens = parts.flatMap((part, index) => (startsText && index === 0 ? this.encode(part) : this.follow(part)));
    const bos = this.llama.vocab_bos(this.handle);
    return startsText && this.llama.vocab_get_add_bos(this.handle) && tokens[0] !== bos ? [bos, ...tokens] : tokens;
  }

  /** Control tokens are spelt out, because thinking tags can be among them. */
  spell(token: number, encoding: "latin1" | "utf8"): string {
    if (token < 0) return "";
    const length = this.llama.token_to_piece(this.handle, token, this.piece, this.piece.length, 0, true);
    if (length >= 0) return this.piece.toString(encoding, 0, length);
    this.piece = Buffer.alloc(-length);
    return this.spell(token, encoding);
  }

  get endToken(): number {
    return this.llama.vocab_eos(this.handle);
  }

  endsText(token: number): boolean {
    return this.enders.has(token);
  }

  specialTexts(): { bosText: string; eosText: string; controlTexts: string[] } {
    const controlTexts: string[] = [];
    for (let token = 0; token < this.size; token++) {
      if (this.llama.vocab_is_control(this.handle, token)) controlTexts.push(this.spell(token, "utf8"));
    }
    return {
      bosText: this.spell(this.llama.vocab_bos(this.handle), "utf8"),
      eosText: this.spell(this.llama.vocab_eos(this.handle), "utf8"),
      controlTexts,
    };
  }

  private encode(text: string): number[] {
    const bytes = Buffer.from(text);
    // A leading space can be added after each control token, and takes three bytes in SentencePiece.
    const buffer = new Int32Array(2 * bytes.length + 8);
    const count = this.llama.tokenize(this.handle, bytes, bytes.length, buffer, buffer.length, false, true);
    return Array.from(buffer.subarray(0, count));
  }

  /** SentencePiece puts a space before any text, which is wrong in mid-reply. A line break in front absorbs it. */
  private follow(text: string): number[] {
    const lineBreak = this.encode("\n");
    return lineBreak.length > 1 ? this.encode(`\n${text}`).slice(lineBreak.length) : this.encode(text);
  }
}
