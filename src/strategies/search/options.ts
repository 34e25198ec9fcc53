/** The options that the search methods share. */

import { countOption, MAX_SAMPLES, type NumberOption, type WordOption } from "../definition.js";
import type { Needs } from "../needs.js";
import { SAMPLE_OPTIONS } from "../sampler.js";
import { AGGREGATIONS, type RatingOptions, STEP_ENDS } from "./aggregate.js";

export const RATING_OPTIONS: Record<keyof RatingOptions, WordOption> = {
  agg: { summary: "how the steps' scores become one", default: "last", words: AGGREGATIONS },
  step: { summary: "what a step is", default: "auto", words: Object.keys(STEP_ENDS) },
};

export interface TreeOptions extends RatingOptions {
  n: number;
  steps: number;
  pick: "best" | "vote";
  temperature?: number | undefined;
}

export function treeOptions(pick: TreeOptions["pick"]): Record<string, NumberOption | WordOption> {
  return {
    ...RATING_OPTIONS,
    steps: countOption("the most rounds; the last runs to the end", 10_000, 40),
    pick: { summary: "how the answer is chosen from the finished replies", default: pick, words: ["best", "vote"] },
    temperature: SAMPLE_OPTIONS.temperature,
  };
}

export function treeNeeds({ n, steps }: TreeOptions): Needs {
  return {
    samples: n,
    isLive: true,
    continues: true,
    verifier: { scorings: n * steps },
    worstCase: [{ count: n, steps }],
  };
}

export interface WidthOptions extends TreeOptions {
  width: number;
}

export const WIDTH = countOption("the next steps that are tried from each kept prefix", MAX_SAMPLES, 4);

/** The default width shrinks to a smaller n, so that a sweep can start at 1. */
export function beamWidthOf({ n, width }: WidthOptions): number {
  return Math.min(width, n);
}

export function widthConflict({ n, width }: WidthOptions, given: readonly string[]): string | undefined {
  return given.includes("width") && width > n ? `width (${width}) is more than n (${n}). Lower it.` : undefined;
}
