/** The options that the search methods share. */
import type { ScoreOptions } from "../../runtime/branch.js";
import { MAX_SAMPLES, type NumberOption, type WordOption } from "../definition.js";
import { SAMPLE_OPTIONS } from "../sampler.js";
import { AGGREGATIONS, type Aggregation } from "./aggregate.js";

const STEP_ENDS = { auto: undefined, line: "\n", paragraph: "\n\n" };

export interface RatingOptions {
  agg: Aggregation;
  step: keyof typeof STEP_ENDS;
}

export const DEFAULT_RATING: RatingOptions = { agg: "last", step: "auto" };

export const RATING_OPTIONS: Record<keyof RatingOptions, WordOption> = {
  agg: { summary: "how the steps' scores become one", default: "last", words: AGGREGATIONS },
  step: { summary: "what a step is", default: "auto", words: Object.keys(STEP_ENDS) },
};

export function scoreOptionsOf({ agg, step }: RatingOptions): ScoreOptions {
  return { stepEnd: STEP_ENDS[step], whole: agg === "model" };
}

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
