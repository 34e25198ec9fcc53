/** The options that the search methods share. */

import { MAX_SAMPLES, type NumberOption, type WordOption } from "../definition.js";
import { type Needs, sampling } from "../needs.js";
import { SAMPLE_OPTIONS, type SampleOptions } from "../sampler.js";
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
    steps: { summary: "the most rounds; the last runs to the end", default: 40, min: 1, max: 10_000, whole: true },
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

/** For a method that has each whole sample scored once. */
export function ratedNeeds(options: RatingOptions & SampleOptions & { n: number }): Needs {
  return sampling(options, { verifier: { scorings: options.n, rating: options } });
}

export interface WidthOptions extends TreeOptions {
  width: number;
}

export const WIDTH: NumberOption = {
  summary: "the next steps that are tried from each kept prefix",
  default: 4,
  min: 1,
  max: MAX_SAMPLES,
  whole: true,
};

/** The default width shrinks to a smaller n, so that a sweep can start at 1. */
export function beamWidthOf({ n, width }: WidthOptions): number {
  return Math.min(width, n);
}

export function widthConflict({ n, width }: WidthOptions, given: readonly string[]): string | undefined {
  return given.includes("width") && width > n ? `width (${width}) is more than n (${n}). Lower it.` : undefined;
}
