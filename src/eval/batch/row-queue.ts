import type { CostBudget } from "../../runtime/limits/cost-budget.js";
import { Queue } from "../../support/queue.js";

/**
 * Under a cap on cost, starts a row only if what is left would finish it and those that are running, judged by the
 * most expensive row so far. Otherwise many rows would share the cap, and none be finished.
 */
export class RowQueue {
  private highestCost: number | undefined;
  private readonly queue: Queue;

  constructor(budget: CostBudget | undefined) {
    this.queue = new Queue(
      (rows) => !budget || rows === 0 || (rows + 1) * (this.highestCost ?? Number.POSITIVE_INFINITY) <= budget.free,
    );
  }

  run<Value extends { usage: { cost?: number | undefined } }>(row: () => Promise<Value>): Promise<Value> {
    return this.queue.run(async () => {
      const result = await row();
      this.highestCost = Math.max(this.highestCost ?? 0, result.usage.cost ?? 0);
      return result;
    });
  }
}
