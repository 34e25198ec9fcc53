import { weakestKind } from "../results/tabulation.js";
import type { LiveRun, Scored } from "../store/records.js";

interface Stated {
  confidence?: number | null | undefined;
  confidenceKind?: LiveRun["confidenceKind"];
}

const DECIMALS = 1000;

/** Nothing where a strategy gives no confidence, or a user's own gives one that is not from 0 to 1. */
export function measuredConfidence(stated: Stated): Pick<LiveRun, "confidence" | "confidenceKind"> {
  const confidence = Math.round((stated.confidence ?? Number.NaN) * DECIMALS) / DECIMALS;
  return confidence >= 0 && confidence <= 1 ? { confidence, confidenceKind: stated.confidenceKind ?? "share" } : {};
}

/** One strategy's confidences on one question, each with its mark. Shuffles that agree on both are stored once. */
export class Confidences {
  /** By mark, then by confidence. */
  private readonly counts = new Map<number, Map<number, number>>();
  private kind: Scored["confidenceKind"];
  private runs = 0;

  add(outcome: Stated, mark: number): void {
    this.runs++;
    const { confidence, confidenceKind } = measuredConfidence(outcome);
    if (confidence === undefined) return;
    this.kind = weakestKind([this.kind, confidenceKind]);
    const counts = this.counts.get(mark) ?? new Map<number, number>();
    this.counts.set(mark, counts.set(confidence, (counts.get(confidence) ?? 0) + 1));
  }

  get stored(): Pick<Scored, "confidences" | "confidenceKind"> {
    const shareOf = (count: number): number => Number((count / this.runs).toPrecision(6));
    const confidences = [...this.counts].flatMap(([mark, counts]) =>
      [...counts].map(([confidence, count]): [number, number, number] => [confidence, mark, shareOf(count)]),
    );
    return confidences.length > 0 ? { confidences, confidenceKind: this.kind } : {};
  }
}
