/** Buys labels under a budget, and never the same one twice. */
import * as z from "zod/mini";
import type { ResultCache } from "../storage/result-cache.js";
import { concurrently } from "../support/concurrently.js";
import { bill } from "./bill.js";
import type { Labelled, TrainingExample } from "./ensemble/ensemble.js";
import type { Labeller, StepLabel, Worked } from "./worked.js";

const BOUGHT_AT_ONCE = 4;

const stored = z.extend(bill, { verdict: z.union([z.int(), z.literal("wrong"), z.null()]) });

/** Labels that cost nothing are not kept, so that a mended file counts at once. */
export function remembering(labeller: Labeller, memory: ResultCache): Labeller {
  if (labeller.unit === "labels") return labeller;
  const label = (worked: Worked): Promise<StepLabel> =>
    memory.once(["label", labeller.id, worked.id, worked.gold], stored, () => labeller.label(worked));
  return { ...labeller, label };
}

export interface Purchase extends StepLabel {
  example: TrainingExample;
}

export class Purchases {
  /** In the order in which they were chosen. A remembered label counts at its first price, so a resumed run repeats. */
  readonly made: Purchase[] = [];
  tokens = 0;

  constructor(
    private readonly labeller: Labeller,
    private readonly mostTokens: number,
    private readonly signal: AbortSignal | undefined,
    private readonly onLabel?: (label: StepLabel) => void,
  ) {}

  /** Those that gave a label. */
  get labelled(): Labelled[] {
    return this.made.flatMap(({ example, verdict }) => (verdict === null ? [] : { example, verdict }));
  }

  canAfford({ worked }: TrainingExample): boolean {
    return this.labeller.mostTokens(worked) <= this.mostTokens - this.tokens;
  }

  /** What the cheapest of these that is not yet bought may take. */
  leastReserve(examples: readonly TrainingExample[]): number {
    const bought = new Set(this.made.map(({ example }) => example));
    return examples
      .filter((example) => !bought.has(example))
      .reduce((least, { worked }) => Math.min(least, this.labeller.mostTokens(worked)), Number.POSITIVE_INFINITY);
  }

  /** In order, and without those that the budget no longer covers. The worst case is reserved before each is asked for. */
  async buy(wanted: readonly TrainingExample[]): Promise<void> {
    for (let waiting = wanted; waiting.length > 0; ) {
      waiting = waiting.filter((example) => this.canAfford(example));
      let room = this.mostTokens - this.tokens;
      const end = waiting.findIndex(({ worked }) => {
        room -= this.labeller.mostTokens(worked);
        return room < 0;
      });
      const wave = end < 0 ? waiting : waiting.slice(0, end);
      const first = this.made.length;
      await concurrently(wave, BOUGHT_AT_ONCE, this.signal, async (example, index) => {
        const label = await this.labeller.label(example.worked);
        this.made[first + index] = { ...label, example };
        this.tokens += label.tokens;
        this.onLabel?.(label);
      });
      waiting = waiting.slice(wave.length);
    }
  }
}
