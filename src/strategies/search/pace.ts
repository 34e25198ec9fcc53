import type { Run } from "../../runtime/branch.js";

/** Under a cap on tokens or cost, says how many steps may be tried so that one reply can still be finished. */
export class Pace {
  private readonly atStart: number;
  /** The most room that a step has taken on average, its prompt and its scoring included. */
  private maxStepCost: number | undefined;

  constructor(private readonly run: Run) {
    this.atStart = run.room().totalTokens;
  }

  get isCapped(): boolean {
    return Number.isFinite(this.atStart);
  }

  /** `written` is the length of the reply that would be finished. The first step is always allowed. */
  affordable(written: number): number {
    if (!this.isCapped) return Number.POSITIVE_INFINITY;
    const { totalTokens, sampleTokens } = this.run.room();
    const spare = totalTokens - Math.min(this.atStart / 2, sampleTokens - written);
    if (this.maxStepCost === undefined) return Math.max(1, Math.floor(spare / sampleTokens));
    return Math.max(0, Math.floor(spare / this.maxStepCost));
  }

  /** Takes these steps at once, and learns what they cost. */
  async take<Value>(steps: readonly (() => Promise<Value>)[]): Promise<Value[]> {
    const before = this.run.room().totalTokens;
    const values = await Promise.all(steps.map((step) => step()));
    if (this.isCapped) {
      this.maxStepCost = Math.max(this.maxStepCost ?? 1, (before - this.run.room().totalTokens) / steps.length);
    }
    return values;
  }
}
