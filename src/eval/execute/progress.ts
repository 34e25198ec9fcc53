import type { EvaluationEvent } from "../option-rows.js";

export class Counter {
  private readonly counts: { done: number; worked: number; total: number; generatedTokens: number };

  constructor(
    total: number,
    private readonly onEvent: ((event: EvaluationEvent) => void) | undefined,
  ) {
    this.counts = { done: 0, worked: 0, total, generatedTokens: 0 };
    this.report();
  }

  readonly token = (): void => {
    this.counts.generatedTokens++;
    this.report();
  };

  question(worked: boolean): void {
    this.counts.done++;
    this.counts.worked += Number(worked);
    this.report();
  }

  private report(): void {
    this.onEvent?.({ type: "progress", ...this.counts });
  }
}
