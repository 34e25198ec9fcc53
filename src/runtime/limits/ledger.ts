/** The count of generated tokens for one question. Tokens are granted before they are made, so the cap holds. */
export class Ledger {
  private readonly cap: number;
  private readonly allowance: number;
  private granted = 0;
  spent = 0;
  /** What a server may have made uncounted. It is not reported, and cannot be spent again. */
  forfeited = 0;

  /** The last `allowance` tokens under the cap are kept for an answer. */
  constructor(cap: number, allowance: number) {
    this.cap = cap;
    this.allowance = allowance;
  }

  /** What is neither spent, granted nor kept for an answer. */
  get free(): number {
    return Math.max(0, this.left - this.allowance);
  }

  private get left(): number {
    return Math.max(0, this.cap - this.spent - this.forfeited - this.granted);
  }

  /**
   * Grants all that is wanted, or asks to wait: running samples usually give most of their grant back. Only when
   * none is running does a request get less, so that a tight cap cuts one sample short instead of all of them.
   * `reserved` is what the answers of this sample and the running ones may still need.
   */
  grant(wanted: number, forAnswer: boolean, reserved = 0): number | "wait" {
    const free = forAnswer ? this.left : this.free;
    if (free < wanted + reserved && this.granted > 0) return "wait";
    const tokens = Math.min(wanted, free);
    this.granted += tokens;
    return tokens;
  }

  /** Spends granted tokens. */
  charge(tokens = 1): void {
    this.granted -= tokens;
    this.spent += tokens;
  }

  refund(unused: number): void {
    this.granted -= unused;
  }
}

/** The part of a limit that is kept for a forced answer: what that needs, but at most a quarter. */
export function answerReserve(limit: number, answerTokens: number): number {
  return Math.min(answerTokens, Math.floor(limit / 4));
}
