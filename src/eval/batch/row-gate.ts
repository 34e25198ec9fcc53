import type { CostBudget } from "../../runtime/limits/cost-budget.js";

/**
 * Under a cap on cost, starts a row only if what is left would finish it and those that are running, by the dearest
 * row so far. Otherwise many rows would share the cap, and none be finished.
 */
export class RowGate {
  private running = 0;
  private highestCost: number | undefined;
  private readonly waiting: (() => void)[] = [];

  constructor(private readonly costBudget: CostBudget | undefined) {}

  /** Rows start in the order of these calls. */
  async pass<Value extends { usage: { cost?: number | undefined } }>(run: () => Promise<Value>): Promise<Value> {
    await new Promise<void>((start) => {
      this.waiting.push(start);
      this.admit();
    });
    try {
      const result = await run();
      this.highestCost = Math.max(this.highestCost ?? 0, result.usage.cost ?? 0);
      return result;
    } finally {
      this.running--;
      this.admit();
    }
  }

  private admit(): void {
    const { costBudget, waiting, highestCost = Number.POSITIVE_INFINITY } = this;
    while (
      waiting.length > 0 &&
      (!costBudget || this.running === 0 || (this.running + 1) * highestCost <= costBudget.free)
    ) {
      this.running++;
      waiting.shift()?.();
    }
  }
}
