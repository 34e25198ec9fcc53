/** Money under a cap. A request's worst case is held before it is sent, and its true cost is paid after. */
export class CostBudget {
  spent = 0;
  /** What a server may have billed unseen. It is not reported as cost, and cannot be spent again. */
  forfeited = 0;
  private held = 0;
  private holders = 0;

  constructor(readonly cap: number = Number.POSITIVE_INFINITY) {}

  get free(): number {
    return Math.max(0, this.cap - this.spent - this.forfeited - this.held);
  }

  /** Some request is running, and will probably give most of its hold back. */
  get isHeld(): boolean {
    return this.holders > 0;
  }

  hold(amount: number): void {
    this.held += amount;
    this.holders++;
  }

  release(amount: number): void {
    // Rounding must not pile up over a long evaluation.
    this.held = --this.holders === 0 ? 0 : this.held - amount;
  }
}
