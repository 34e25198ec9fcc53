/** Acquires labels within a token budget, and caches them so that none is paid for twice. */
import * as z from "zod/mini";
import type { ResultCache } from "../../storage/result-cache.js";
import { concurrently } from "../../support/concurrently.js";
import type { SolutionRecord } from "../data/solution.js";
import type { LabelledExample, TrainingExample } from "../ensemble/ensemble.js";
import { type Labeller, labelCost, type StepLabel } from "./labeller.js";

const LABEL_CONCURRENCY = 4;

const stored = z.extend(labelCost, { verdict: z.union([z.int(), z.literal("wrong"), z.null()]) });

/** Free labels are not cached, so that a corrected data file takes effect at once. */
export function withCachedLabels(labeller: Labeller, resultCache: ResultCache): Labeller {
  if (labeller.unit === "labels") return labeller;
  const label = (solution: SolutionRecord): Promise<StepLabel> =>
    resultCache.once(["label", labeller.id, solution.id, solution.gold], stored, () => labeller.label(solution));
  return { ...labeller, label };
}

export interface AcquiredLabel extends StepLabel {
  example: TrainingExample;
}

export class LabelBudget {
  /** In selection order. A cached label counts at its original cost, so that a resumed run makes the same choices. */
  readonly acquired: AcquiredLabel[] = [];
  tokens = 0;

  constructor(
    private readonly labeller: Labeller,
    private readonly maxTokens: number,
    private readonly signal: AbortSignal | undefined,
    private readonly onLabel?: (label: StepLabel) => void,
  ) {}

  /** The examples for which the labeller gave a usable label. */
  get labelled(): LabelledExample[] {
    return this.acquired.flatMap(({ example, verdict }) => (verdict === null ? [] : { example, verdict }));
  }

  canAfford({ solution }: TrainingExample): boolean {
    return this.labeller.maxTokens(solution) <= this.maxTokens - this.tokens;
  }

  /** The smallest worst-case cost among the examples that are still unlabelled. */
  minReserve(examples: readonly TrainingExample[]): number {
    const acquired = new Set(this.acquired.map(({ example }) => example));
    return examples
      .filter((example) => !acquired.has(example))
      .reduce((least, { solution }) => Math.min(least, this.labeller.maxTokens(solution)), Number.POSITIVE_INFINITY);
  }

  /**
   * Labels the examples in order, skipping any that the budget cannot cover. Each one's worst-case cost is reserved
   * first.
   */
  async acquire(wanted: readonly TrainingExample[]): Promise<void> {
    for (let waiting = wanted; waiting.length > 0; ) {
      waiting = waiting.filter((example) => this.canAfford(example));
      let room = this.maxTokens - this.tokens;
      const end = waiting.findIndex(({ solution }) => {
        room -= this.labeller.maxTokens(solution);
        return room < 0;
      });
      const wave = end < 0 ? waiting : waiting.slice(0, end);
      const first = this.acquired.length;
      await concurrently(wave, LABEL_CONCURRENCY, this.signal, async (example, index) => {
        const label = await this.labeller.label(example.solution);
        this.acquired[first + index] = { ...label, example };
        this.tokens += label.tokens;
        this.onLabel?.(label);
      });
      waiting = waiting.slice(wave.length);
    }
  }
}
